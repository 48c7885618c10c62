package replication

import (
	"slices"

	"github.com/sightline-engine/sightline/internal/bitio"
	"github.com/sightline-engine/sightline/internal/bitset"
)

// A section carries one lane of entities that are in step. Those that the baseline frame also sent in that lane are
// streaming: they are named by runs within that list, which both sides have, and their cells are predicted and coded
// by their residuals. The others are sporadic, named by gaps and coded as plain changes.

// alignedSection is the number of entities from which a section lies on whole bytes, so that it can be copied.
const alignedSection = 32

type sectionEncoder struct {
	input sectionInput
	sorter
	rowEncoder
	measured []scale
	// memos and caches are by lane.
	memos  [][]sectionMemo
	caches [][]rowCache
}

// sectionInput is all that a section's bytes depend on, within one tick and lane.
type sectionInput struct {
	list, inBase, inOlder bitset.Packed
	base, older           uint32
	count                 int32
	measuring, earlier    bool
	codes                 []byte
}

func (a *sectionInput) equal(b *sectionInput) bool {
	return a.count == b.count && a.base == b.base && a.older == b.older && a.measuring == b.measuring && slices.Equal(a.codes, b.codes) &&
		a.list.Equal(b.list) && a.inBase.Equal(b.inBase) && a.inOlder.Equal(b.inOlder)
}

// sectionMemo is a section kept for other players who see the same.
type sectionMemo struct {
	tick     uint32
	uses     int
	input    sectionInput
	out      bitio.Writer
	measured []scale
}

// writeSection writes out, and then a part of a lane that has total entities in the frame. It returns what it
// measured, which is valid until the next section.
func (l *Link) writeSection(e *Encoder, out bitio.Code, p *part, total int) (measured []scale) {
	lane, stats, in := l.state.schema.Lanes[p.lane], &l.lanes[p.lane], &e.sections.input
	changes := &l.state.lanes[p.lane]
	in.list, in.count, in.earlier, in.codes = p.list, p.count, p.earlier, stats.codes
	// Where no entity streams, the bytes do not depend on what the player was sent before.
	if in.inBase = l.base.list(p.lane); lane.IsValue || p.shared && !p.earlier && p.count < alignedSection && !in.inBase.Intersects(changes.changed) {
		in.inBase, in.inOlder, in.measuring = bitset.Packed{}, bitset.Packed{}, false
	} else {
		in.inOlder = l.older.list(p.lane)
		in.measuring = in.inOlder.Len() > 0 && (stats.samples < settledSamples || (l.state.frame+p.list.Span(0).First())%sampleInterval == 0)
	}
	w, aligned := &e.out, p.count >= alignedSection
	start := w.BitLen() + int(out.Len)
	if aligned {
		w.Write(out.Then(fixed(1, 1)))
		w.Align()
	} else {
		w.Write(out.Then(fixed(0, 1)))
	}
	// A player who sees most of the lane may well see the same as others. Values hold padding, so they can be copied
	// only to a whole byte.
	if (p.shared && !lane.IsValue || aligned && 4*int(p.count) >= 3*changes.count) && e.usage == nil {
		memo := e.memoFor(lane, in)
		w.AppendBits(&memo.out)
		measured = memo.measured
	} else {
		measured = e.encodeSection(w, lane, in)
	}
	if aligned {
		w.Align()
	}
	stats.cost = revised(stats.cost, w.BitLen()-start, int(p.count), total)
	if len(measured) > 0 {
		l.tune(lane, measured)
	}
	return measured
}

func (e *Encoder) memoFor(lane *Lane, in *sectionInput) *sectionMemo {
	const memosPerLane = 16
	memos, tick := e.sections.memos[lane.Index], e.tick
	if memos == nil {
		memos = make([]sectionMemo, memosPerLane)
		e.sections.memos[lane.Index] = memos
	}
	m := &memos[0]
	for i := range memos {
		if memos[i].tick != tick {
			m = &memos[i]
			break
		}
		if memos[i].input.equal(in) {
			memos[i].uses++
			return &memos[i]
		}
		if memos[i].uses <= m.uses {
			m = &memos[i]
		}
	}
	// The lists stay as they are for the rest of the tick. The codes do not.
	codes := append(m.input.codes[:0], in.codes...)
	m.tick, m.uses, m.input = tick, 0, *in
	m.input.codes = codes
	m.out.Truncate(0)
	m.measured = append(m.measured[:0], e.encodeSection(&m.out, lane, in)...)
	return m
}

// extrapolationRatio is how far tick lies beyond base, in units of the way from older to base.
func extrapolationRatio(tick, base, older uint32) int64 {
	if older == 0 {
		return 0
	}
	return int64((tick - base) << ratioBits / (base - older))
}

// encodeSection returns the scale of each cell if it was asked to measure and had anything to measure.
func (e *Encoder) encodeSection(w *bitio.Writer, lane *Lane, in *sectionInput) []scale {
	s, h, tick := &e.sections, e.state.cells[lane.Index], e.state.tick
	cache := e.rowCacheFor(lane, in)
	s.sort(in, e.state.lanes[lane.Index].changed)
	buf, at := w.Open(6 + 12*len(s.runs))
	at = at.Write(buf, bitio.Golomb(uint32(len(s.runs)), 0))
	for _, r := range s.runs {
		at = at.Write(buf, bitio.Golomb(r.skip, 0)).Write(buf, bitio.Golomb(r.take-1, 4))
	}
	w.Close(at)
	putSlots(w, s.sporadic)
	if s.measured = s.measured[:0]; len(s.streaming) > 0 {
		e.putStreaming(w, lane, in, cache)
	}

	if lane.IsValue {
		for _, slot := range s.sporadic {
			e.putValue(w, lane, e.state.Value(lane, tick, slot), e.state.Value(lane, in.base, slot))
		}
		return nil
	}
	if len(s.sporadic) > 0 {
		e.putSporadic(w, lane, h, h.table(in.base))
	}
	return s.measured
}

func (e *Encoder) putSporadic(w *bitio.Writer, lane *Lane, h *history[uint32], baseTable []int32) {
	s := &e.sections
	s.coded = reused(s.coded, len(s.sporadic))
	locate(s.coded, s.sporadic, h.now, baseTable, nil, int32(h.stride))
	// Short changes share a write.
	var out bitio.Code
	for i := range s.coded {
		now, base := &h.data[s.coded[i].now], &h.data[s.coded[i].base]
		for done := 0; ; out = (bitio.Code{}) {
			if out, done = joinCells(out, lane.cells, now, base, true, done); done == len(lane.cells) {
				break
			}
			w.Write(out)
		}
	}
	w.Write(out)
	for i := 0; e.usage != nil && i < len(lane.cells); i++ {
		for _, row := range s.coded {
			e.chargeCell(lane.firstCell+i, lane.cells[i:i+1], h.data[int(row.now)+i:], h.data[int(row.base)+i:], true)
		}
	}
}

func (e *Encoder) putStreaming(w *bitio.Writer, lane *Lane, in *sectionInput, cache *rowCache) {
	s := &e.sections
	buf, at := w.Open(len(in.codes))
	for _, c := range in.codes {
		at = at.Write(buf, code(c).wire())
	}
	w.Close(at)
	if e.prepareRows(lane, in); in.measuring {
		s.measured = s.measure(s.measured, s.streaming, s.unusual)
	}
	done := 0
	for _, u := range s.unusual {
		e.putRows(w, lane, s.streaming[done:u.index], s.olderTable, cache)
		done = u.index + 1
		e.putRows(w, lane, s.streaming[u.index:done], s.olderTableOf(u), nil)
	}
	e.putRows(w, lane, s.streaming[done:], s.olderTable, cache)
}
