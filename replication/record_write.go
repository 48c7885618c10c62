package replication

import (
	"github.com/sightline-engine/sightline/internal/bitio"
)

// recordMemo is the generation and cells of a short record, kept for the other players who are sent it in the same tick.
type recordMemo struct {
	key   recordKey
	shape *Shape
	code  bitio.Row
}

// recordKey is the tick and the model's name, and a record's own slot and Relation.
type recordKey struct{ model, own uint64 }

func (k recordKey) place() uint8 { return uint8((k.model + k.own) * 0x9e3779b97f4a7c15 >> 56) }

type recordEncoder struct {
	recordCoder
	memos   [256]recordMemo
	sources []source
}

// A list of records holds each one's Relation above its slot.
const (
	relationShift = 24
	slotMask      = 1<<relationShift - 1
)

func (e *Encoder) recordKey(related uint32) recordKey {
	return recordKey{uint64(e.tick)<<32 | uint64(e.records.last.name), uint64(related) << 32}
}

// nameBy names a model by the code of its cells, if that is short, or else by its slot. Models of one shape and name
// have the same cells.
func (m *model) nameBy(w *bitio.Writer, start, end uint32) {
	const longest = 24
	if m.name = m.slot<<8 | 0xff; end > start && end-start <= longest {
		m.name = uint32(w.Row(start, end))
	}
}

// putShape writes out, and then a shape that is not the previous record's. It returns the last bits, unwritten.
func (c *recordCoder) putShape(w *bitio.Writer, out bitio.Code, shape *Shape, slot uint32) bitio.Code {
	if c.last != nil {
		out.Len++
	}
	for i := range c.models {
		if c.models[i].shape == shape {
			c.last = &c.models[i]
			return out.Then(bitio.Golomb(uint32(i+1), 0))
		}
	}
	c.addModel(shape, slot)
	out = out.Then(bitio.Golomb(0, 0)).Then(shape.code[0])
	for _, code := range shape.code[1:] {
		w.Write(out)
		out = code
	}
	return out
}

// putEntity writes prefix, and then an entity's generation and cells in the last shape. They come from the portrait, or from
// the current tick if that is nil.
func (e *Encoder) putEntity(w *bitio.Writer, prefix bitio.Code, id NetID, portrait *Portrait) {
	c := &e.records
	shape := c.last.shape
	c.values = reused(c.values, len(shape.cells))
	if portrait == nil {
		e.state.gather(c.values, shape, id.Slot)
	} else {
		for i, cell := range shape.cells {
			c.values[i] = portrait.cells[cell.index]
		}
	}
	like, generation := c.cells[c.last.cells:], bitio.Golomb(id.Generation, 0)
	out := prefix.Then(generation)
	if out.Len > bitio.MaxCode {
		w.Write(prefix)
		w.Golomb(id.Generation, 0)
		out = bitio.Code{}
	}
	putCells(w, out, shape.kinds, c.values, like, false)
	for i := 0; e.usage != nil && i < len(c.values); i++ {
		e.chargeCell(int(shape.cells[i].index), shape.kinds[i:i+1], c.values[i:], like[i:], false)
	}
	if c.last.slot == id.Slot {
		copy(like, c.values)
	}
}

// gather fills dst with the newest cells of a slot, in the order of a shape.
func (p *Past) gather(dst []uint32, shape *Shape, slot uint32) {
	var first *uint32
	for i := range dst {
		c := &shape.cells[i]
		if c.part == 0 {
			h := p.cells[c.lane]
			first = &h.data[h.offset(h.now, slot)]
		}
		dst[i] = cellAt(first, uint32(c.part))
	}
}

// putPortrait writes an entity alone, from its shape on: from the portrait, or from the current tick if that is nil.
func (e *Encoder) putPortrait(w *bitio.Writer, id NetID, shape *Shape, portrait *Portrait) {
	e.records.reset()
	e.putEntity(w, e.records.putShape(w, bitio.Code{}, shape, id.Slot), id, portrait)
	for _, lane := range shape.values {
		if portrait != nil {
			e.putValue(w, lane, portrait.values[lane.Index], "")
		} else {
			e.putValue(w, lane, e.state.Value(lane, e.tick, id.Slot), "")
		}
	}
}

// writeRecords writes some records, out of the total that the frame has.
func (l *Link) writeRecords(e *Encoder, records *part, total int) {
	w, c, start := &e.out, &e.records, e.out.BitLen()
	c.slots = records.list.Members(c.slots, int(records.count), nil)
	putSlots(w, c.slots)
	l.view.relate(c.slots, records.list.Intersects(l.view.Owned))
	c.reset()
	for i := 0; i < len(c.slots); i++ {
		switch l.writeRecord(e, c.slots[i]); {
		case i+1 == len(c.slots) || c.last == nil || !l.notes.isEmpty():
		case total > len(c.memos):
			i += l.writeRun(e, c.slots[i+1:])
		default:
			buf, at := w.Open(7 * (len(c.slots) - i))
			at, copied := c.copy(buf, at, e.recordKey(0).model, c.slots[i+1:])
			w.Close(at)
			i += copied
		}
	}
	l.recordCost = revised(l.recordCost, w.BitLen()-start, len(c.slots), total)
}

// writeRun writes records for as long as they have the last one's shape and page, and returns how many. It is for a frame
// with too many to be worth memos, such as a first state.
func (l *Link) writeRun(e *Encoder, list []uint32) (n int) {
	c, w, word := &e.records, &e.out, list[0]&slotMask>>6
	shape, known := c.last.shape, l.words[word].known
	if len(shape.values) > 0 || e.usage != nil {
		return 0
	}
	c.values = reused(c.values, len(shape.cells))
	c.sources = e.state.sources(c.sources, shape, word)
	for _, related := range list {
		slot := related & slotMask
		if slot>>6 != word || known>>(slot&63)&1 == 0 {
			break
		}
		o := e.state.slots[slot]
		generation := bitio.Golomb(o.generation, 0)
		if o.species.shapes[related>>relationShift] != shape || generation.Len > bitio.MaxCode-2 {
			break
		}
		for i, from := range c.sources[:len(c.values)] {
			c.values[i] = cellAt(from.first, slot&63*from.stride)
		}
		putCells(w, noRemarks().Then(sameShape()).Then(generation), shape.kinds, c.values, c.cells[c.last.cells:], false)
		n++
	}
	return n
}

// source is where one cell of the entities of a page lies.
type source struct {
	first  *uint32
	stride uint32
}

func (p *Past) sources(dst []source, shape *Shape, word uint32) []source {
	dst = dst[:0]
	for _, c := range shape.cells {
		h := p.cells[c.lane]
		dst = append(dst, source{&h.data[pageOf(h.now, word)+c.part], uint32(h.stride)})
	}
	return dst
}

// copy writes records for as long as they have memos in the last shape. A player in the same Relation knew the entity,
// so this one does.
func (c *recordEncoder) copy(buf []byte, at bitio.Cursor, model uint64, list []uint32) (end bitio.Cursor, copied int) {
	shape := c.last.shape
	for i, related := range list {
		key := recordKey{model, uint64(related) << 32}
		memo := &c.memos[key.place()]
		if memo.key != key || memo.shape != shape {
			return at, i
		}
		at = at.Write(buf, noRemarks().Then(sameShape()).Then(memo.code.Code()))
	}
	return at, len(list)
}

// The first bits of most records.
func noRemarks() bitio.Code { return fixed(0, 1) }
func sameShape() bitio.Code { return fixed(1, 1) }

func (l *Link) writeRecord(e *Encoder, related uint32) {
	slot := related & slotMask
	w, c, out, known := &e.out, &e.records, noRemarks(), l.knows(slot)
	if wait, teleportedAt := l.notes.about(slot); !known || wait != 0 || teleportedAt != 0 {
		if l.writeRemarks(w, known, wait, teleportedAt); !known {
			return
		}
		out = bitio.Code{}
	}
	occupant := l.state.slots[slot]
	shape := occupant.species.shapes[related>>relationShift]
	if c.last != nil && c.last.shape == shape {
		out = out.Then(sameShape())
	} else {
		out = c.putShape(w, out, shape, slot)
	}
	key := e.recordKey(related)
	memo := &c.memos[key.place()]
	if memo.key == key && memo.shape == shape {
		w.Write(out)
		w.Write(memo.code.Code())
		return
	}
	start := uint32(w.BitLen()) + uint32(out.Len)
	e.putEntity(w, out, NetID{slot, occupant.generation}, nil)
	if end := uint32(w.BitLen()); c.last.slot == slot {
		c.last.nameBy(w, start+uint32(bitio.Golomb(occupant.generation, 0).Len), end)
	} else if end-start <= bitio.MaxCode-2 && len(shape.values) == 0 && e.usage == nil {
		*memo = recordMemo{key, shape, w.Row(start, end)}
	}
	for _, lane := range shape.values {
		e.putValue(w, lane, e.state.Value(lane, e.tick, slot), "")
	}
}

func (l *Link) writeRemarks(w *bitio.Writer, known bool, wait int64, teleportedAt uint32) {
	var remarks uint64
	if !known {
		remarks |= remarkRemoved
	} else if teleportedAt != 0 {
		remarks |= remarkTeleport
	}
	if wait != 0 {
		remarks |= remarkWait
	}
	if w.Put(remarks<<1|1, remarkBits+1); wait != 0 {
		w.Put(uint64(wait)&(1<<offsetBits-1), offsetBits)
	}
	if remarks&remarkTeleport != 0 {
		w.Golomb(l.state.tick-teleportedAt, 1)
	}
}
