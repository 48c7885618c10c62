package replication

import (
	"iter"

	"github.com/sightline-engine/sightline/internal/bitio"
	"github.com/sightline-engine/sightline/internal/bitset"
)

// Encoder is the working space for composing packets, and collects them. Links that compose on different goroutines need
// one each. The bytes do not depend on which is used.
type Encoder struct {
	state *State
	out   bitio.Writer
	// packets holds where each packet in out ends.
	packets []int

	// Priority weighs a known entity for a player when its budget is short. Nil favours those with a group on that is off
	// by default.
	Priority func(player uint8, id NetID) float32

	// tick is the one that lists and agendas were last made ready for.
	tick uint32
	// passing holds the lists that no frame points to.
	lists, passing listStore
	agendas        agendas
	// openings is by the age of the baseline.
	openings [8]opening
	// moving lists the entities that are behind and changed in this tick, and lost those that were just found to be lost.
	moving []movingSpan
	lost   []bitset.Span
	// spareLists is lent to links, which would otherwise each keep as much as they ever needed.
	spareLists [][]bitset.Span

	gather                 bitset.Sparse
	marked                 bitset.Set
	spans                  []bitset.Span
	costs                  []int32
	candidates             []candidate
	sections               sectionEncoder
	records                recordEncoder
	differ                 differ
	patch                  []byte
	patchBase, patchTarget string
	bytes                  []byte
	message                bitio.Writer

	// Bits by cell, then by value lane: of all frames sent, of the one being tried, and of that before its last packet.
	usage, attemptedUsage, usageBefore []int
}

// NewEncoder returns an Encoder for the links of one State.
func NewEncoder(s *State) *Encoder {
	lanes := len(s.schema.Lanes)
	e := &Encoder{state: s}
	e.records.schema = s.schema
	e.sections.memos, e.sections.caches = make([][]sectionMemo, lanes), make([][]rowCache, lanes)
	return e
}

// beginTick frees what the links no longer need. They have taken their own copies of the lists older than the history.
func (e *Encoder) beginTick() {
	s := e.state
	e.tick = s.tick
	e.lists.begin(s.tick, max(s.baseline, s.tick-min(s.tick, s.length+uint32(s.session.SendEvery))))
	e.passing.begin(s.tick, s.tick)
	e.agendas.reset(len(s.lanes))
}

func (e *Encoder) lend(list *[]bitset.Span) {
	if last := len(e.spareLists) - 1; *list == nil && last >= 0 {
		*list, e.spareLists = e.spareLists[last], e.spareLists[:last]
	}
}

func (e *Encoder) takeBack(list *[]bitset.Span) {
	const mostLinks = 256 // links can move between encoders, and bring lists along
	if *list != nil && len(e.spareLists) < mostLinks {
		e.spareLists = append(e.spareLists, (*list)[:0])
	}
	*list = nil
}

// Len returns the number of packets collected.
func (e *Encoder) Len() int { return len(e.packets) }

// Packet returns one of the packets collected. It is valid until the next Compose.
func (e *Encoder) Packet(i int) []byte { return e.out.Bytes()[e.start(i):e.packets[i]] }

func (e *Encoder) start(packet int) int {
	if packet == 0 {
		return 0
	}
	return e.packets[packet-1]
}

// Reset drops the packets collected.
func (e *Encoder) Reset() { e.truncate(0) }

func (e *Encoder) truncate(packets int) {
	e.out.Truncate(e.start(packets))
	e.packets = e.packets[:packets]
}

func (e *Encoder) endPacket() {
	e.out.Align()
	e.packets = append(e.packets, e.out.Len())
}

// SetMetering switches the counting of bits by field on or off. It costs time, and changes no packet.
func (e *Encoder) SetMetering(on bool) {
	e.usage, e.attemptedUsage, e.usageBefore = nil, nil, nil
	if n := e.state.schema.cellCount + len(e.state.schema.Lanes); on {
		e.usage, e.attemptedUsage, e.usageBefore = make([]int, n), make([]int, n), make([]int, n)
	}
}

// charge counts bits against a cell, or against a value lane numbered after all cells.
func (e *Encoder) charge(index int, bits uint) {
	if e.usage != nil {
		e.attemptedUsage[index] += int(bits)
	}
}

// chargeCell counts what putCells writes for one cell.
func (e *Encoder) chargeCell(index int, c []cell, value, other []uint32, change bool) {
	code, _ := joinCells(bitio.Code{}, c, &value[0], &other[0], change, 0)
	e.charge(index, code.Len)
}

// FieldUsage is the bits that one field's values have taken.
type FieldUsage struct {
	Lane  *Lane
	Field *Field
	Bits  int
}

// Usage yields what each field has taken since metering was switched on. The rest of the bytes sent are headers, entity
// names, RPCs and replies.
func (e *Encoder) Usage() iter.Seq[FieldUsage] {
	return func(yield func(FieldUsage) bool) {
		if e.usage == nil {
			return
		}
		for _, lane := range e.state.schema.Lanes {
			counts := e.usage[lane.firstCell:]
			for _, f := range lane.Fields {
				u := FieldUsage{lane, f, e.usage[e.state.schema.cellCount+lane.Index]}
				for _, n := range counts[:len(f.cells)] {
					u.Bits += n
				}
				if counts = counts[len(f.cells):]; !yield(u) {
					return
				}
			}
		}
	}
}
