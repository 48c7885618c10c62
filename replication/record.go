package replication

import (
	"github.com/sightline-engine/sightline/internal/bitio"
)

// A record carries all that a player may see of one entity, and needs no baseline. Joining, spawning, coming into view
// and recovering from loss all use it, so there is one filter for every path.

const initialRecordCost = 48 * costPerBit

// recordCoder holds what the earlier records of a packet said. Each is coded against the first of its shape, as entities
// of one kind tend to be alike.
type recordCoder struct {
	schema *Schema
	models []model
	// last is the model of the previous record.
	last  *model
	cells []uint32
	slots []uint32
	// values holds the cells of the record at hand.
	values []uint32
}

type model struct {
	shape *Shape
	// The first record of the shape was for this slot, and its cells start at this index.
	slot  uint32
	cells int
	// name is 0 until the cells are known.
	name uint32
}

func (c *recordCoder) reset() { c.models, c.last, c.cells = c.models[:0], nil, c.cells[:0] }

func (c *recordCoder) addModel(shape *Shape, slot uint32) {
	c.models = append(c.models, model{shape: shape, slot: slot, cells: len(c.cells)})
	c.last, c.cells = &c.models[len(c.models)-1], append(c.cells, make([]uint32, len(shape.cells))...)
}

// getShape sets last, unless the input is malformed.
func (c *recordCoder) getShape(r *bitio.Reader, known *shapes, slot uint32) {
	if c.last != nil && r.Bit() {
		return
	}
	switch index := r.Golomb(0); {
	case uint64(index) > uint64(len(c.models)):
		r.Fail()
	case index > 0:
		c.last = &c.models[index-1]
	default:
		relation := Relation(r.Get(relationBits))
		var components ComponentSet
		for component := range c.schema.admitted[relation].All() {
			if r.Bit() {
				components.Add(component)
			}
		}
		// Every entity has an owner, which is the first component, and an owner has every group.
		if !components.Has(0) || relation.Owned() && relation != Owning {
			r.Fail()
		}
		c.addModel(known.get(c.schema, relation, components), slot)
	}
}

// getEntity reads what follows a record's remarks: into the portrait, or into the current tick if that is nil.
func (rep *Replica) getEntity(r *bitio.Reader, slot uint32, portrait *Portrait) (NetID, *Shape) {
	rep.records.getShape(r, &rep.shapes, slot)
	id, model := NetID{slot, r.Golomb(0)}, rep.records.last
	if r.Failed() {
		return id, nil
	}
	values, like := reused(rep.records.values, len(model.shape.cells)), rep.records.cells[model.cells:]
	if getCells(r, model.shape.kinds, values, like, false); model.slot == slot {
		copy(like, values)
	}
	rep.records.values = values
	var cells []uint32
	for i := range values {
		c := &model.shape.cells[i]
		if c.part == 0 && portrait != nil {
			cells = portrait.cells[c.index:]
		} else if c.part == 0 {
			h := rep.cells[c.lane]
			i := h.writable(slot)
			cells = h.data[i:]
		}
		cells[c.part] = values[i]
	}
	for _, lane := range model.shape.values {
		if value := getValue(r, ""); portrait != nil {
			portrait.values[lane.Index] = value
		} else {
			h := rep.values[lane.Index]
			i := h.writable(slot)
			h.data[i] = value
		}
	}
	return id, model.shape
}

// The remarks that a record can make.
const (
	remarkRemoved = 1 << iota
	// remarkWait is followed by how far the client must have read its calls before it lets go of the slot's last entity.
	remarkWait
	// remarkTeleport is followed by how many ticks ago the entity jumped.
	remarkTeleport
	remarkBits = iota
)

func (rep *Replica) readRecords() {
	r := &rep.r
	if rep.records.slots = getSlots(r, rep.records.slots[:0]); len(rep.records.slots) == 0 {
		return
	}
	rep.records.reset()
	for _, slot := range rep.records.slots {
		var remarks uint64
		if r.Bit() {
			remarks = r.Get(remarkBits)
		}
		event := Event{Kind: EventRecord}
		var wait int64
		if remarks&remarkWait != 0 {
			wait = unwrap(r.Get(offsetBits), offsetBits, rep.streams[callStream].read)
		}
		if remarks&remarkTeleport != 0 {
			event.Since = rep.tick - r.Golomb(1)
		}
		if remarks&remarkRemoved == 0 {
			event.ID, event.Shape = rep.getEntity(r, slot, nil)
		}
		if r.Failed() {
			return
		}
		rep.noteRecord(slot, event.Shape)
		rep.occupy(slot, wait, event)
	}
}
