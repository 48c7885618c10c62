package replication

import (
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// notes holds what a link's records must say about a few slots, for a while.
type notes struct {
	pins pins
	// teleports holds the tick of each slot's last one.
	teleports map[uint32]uint32
	// The entries of those two, oldest first.
	pinOrder      []noted[int64]
	teleportOrder []noted[uint32]
}

type noted[T any] struct {
	slot uint32
	at   T
}

func (n *notes) pin(slot uint32, until int64) {
	p := n.pins.get(slot)
	if p.until == 0 {
		n.pinOrder = append(n.pinOrder, noted[int64]{slot, until})
	}
	n.pins.set(slot, pin{until, p.introduced})
}

// introduce reports whether the slot's entity has yet to be introduced, and notes that it is about to be.
func (n *notes) introduce(slot uint32) bool {
	p := n.pins.get(slot)
	n.pins.set(slot, pin{p.until, true})
	return !p.introduced
}

func (n *notes) forgetIntroductions(span bitset.Span) {
	for slot := range span.All() {
		if p := n.pins.get(slot); p.introduced {
			n.pins.set(slot, pin{until: p.until})
		}
	}
}

func (n *notes) teleport(slot, tick uint32) {
	if n.teleports == nil {
		n.teleports = map[uint32]uint32{}
	}
	n.teleports[slot] = tick
	n.teleportOrder = append(n.teleportOrder, noted[uint32]{slot, tick})
}

func (n *notes) about(slot uint32) (wait int64, teleportedAt uint32) {
	if n.pins.count+len(n.teleports) == 0 {
		return 0, 0
	}
	return n.pins.get(slot).until, n.teleports[slot]
}

func (n *notes) isEmpty() bool { return len(n.pinOrder)+len(n.teleportOrder) == 0 }

// expire drops the pins whose calls have arrived, and the teleports that are older than the history.
func (n *notes) expire(acked int64, s *State) {
	if len(n.pinOrder) > 0 {
		n.pinOrder = slices.DeleteFunc(n.pinOrder, func(p noted[int64]) bool {
			done := p.at <= acked && n.pins.get(p.slot).until <= acked
			if done {
				n.pins.set(p.slot, pin{})
			}
			return done
		})
	}
	for len(n.teleportOrder) > 0 && s.tick-n.teleportOrder[0].at >= s.length {
		if t := n.teleportOrder[0]; n.teleports[t.slot] == t.at {
			delete(n.teleports, t.slot)
		}
		n.teleportOrder = n.teleportOrder[1:]
	}
}
