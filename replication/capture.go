package replication

import (
	"strconv"
	"unsafe"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// Capture takes the current values of a lane of cells. rows[i].Value is the component of the entity in slots[i].
func (s *State) Capture(c *Coder, lane *Lane, slots []uint32, rows []Row) {
	h, changes := s.cells[lane.Index], &s.lanes[lane.Index].gathering
	for i := 0; i < len(slots); {
		h.writable(slots[i])
		changes.Or(bitset.Span{Word: slots[i] >> 6})
		i += placeRows(rows[i:], slots[i:], h.now, h.before, int32(h.stride))
	}
	c.Load(lane.Fields, rows, h.data)
	gatherChanged(changes.Set, rows, slots)
}

// placeRows points rows at their cells, up to the first whose page is still the last tick's, and returns how many.
//
//go:noinline
func placeRows(rows []Row, slots []uint32, now, before []int32, stride int32) int {
	rows = rows[:len(slots)]
	for i, slot := range slots {
		page := pageOf(now, slot>>6)
		if page == pageOf(before, slot>>6) {
			return i
		}
		rows[i].Cell, rows[i].Changed = page+int32(slot&63)*stride, 0
	}
	return len(slots)
}

// gatherChanged writes to the dense side of a Sparse, whose words were noted when their pages were first made writable.
//
//go:noinline
func gatherChanged(changes bitset.Set, rows []Row, slots []uint32) {
	rows = rows[:len(slots)]
	for i, slot := range slots {
		changes[slot>>6] |= (uint64(rows[i].Changed) + 1<<32 - 1) >> 32 << (slot & 63)
	}
}

// CaptureValue takes the current value of a value lane from the component at p.
func (s *State) CaptureValue(c *Coder, lane *Lane, slot uint32, p unsafe.Pointer) {
	s.setValue(lane, slot, c.View(&s.scratch, lane.Fields[0], p))
}

func (s *State) setValue(lane *Lane, slot uint32, value []byte) {
	h, changes := s.values[lane.Index], &s.lanes[lane.Index]
	old := h.data[h.offset(h.now, slot)]
	if old == string(value) {
		return
	}
	if len(value) > MaxValue {
		panic("sightline: " + lane.Component.Path(lane.Fields[0]) + " holds more than " + strconv.Itoa(MaxValue) + " bytes")
	}
	i := h.writable(slot)
	h.data[i] = string(value)
	changes.gathering.Or(bitset.SpanOf(slot))
	if isLarge(old) {
		changes.largeCount--
		s.largeCount--
	}
	if changes.large.Put(slot, isLarge(h.data[i])); isLarge(h.data[i]) {
		changes.largeCount++
		s.largeCount++
	}
}
