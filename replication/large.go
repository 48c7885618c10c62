package replication

import (
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// A value longer than maxInlineValue goes through a reliable stream of its own, each version as a patch to the last one
// queued. Versions are skipped while the stream is busy, so a value that changes faster than the link can carry only lags.

// valueKey names one value of one entity.
type valueKey struct {
	id   NetID
	lane int32
}

type largeValues struct {
	queued map[valueKey]string
	// order lists the keys of queued, the one that has gone longest without a patch first.
	order, patched []valueKey
}

func (l *Link) streamLargeValues(e *Encoder) {
	s, stream, large := l.state, &l.streams[valueStream], &l.large
	for i := range s.lanes {
		if s.lanes[i].largeCount > 0 {
			l.findLargeValues(e, s.schema.Lanes[i])
		}
	}
	large.patched = large.patched[:0]
	large.order = slices.DeleteFunc(large.order, func(key valueKey) bool {
		lane, slot := s.schema.Lanes[key.lane], key.id.Slot
		value, old := s.Value(lane, s.tick, slot), large.queued[key]
		var buf [32]byte
		head := appendNumbers(append(buf[:0], messageValue), uint32(key.lane), slot, key.id.Generation)
		switch {
		case !l.Knows(key.id) || !lane.Audience.Admits(l.view.Relation(slot)) || !isLarge(value):
			if delete(large.queued, key); old != "" {
				head[0] = messageForget
				stream.push(head, nil)
			}
			return true
		case stream.waiting() > l.congestion.window || stream.unacknowledged() > streamWindow:
			return false
		}
		if large.queued[key] = value; value == old { // storing it all the same makes the next comparison one of pointers
			return false
		}
		if old != e.patchBase || value != e.patchTarget {
			e.patch, e.patchBase, e.patchTarget = e.differ.appendPatch(e.patch[:0], old, value), old, value
		}
		stream.push(appendNumbers(head, s.tick), e.patch)
		if e.usage != nil {
			e.usage[s.schema.cellCount+lane.Index] += 8 * len(e.patch)
		}
		large.patched = append(large.patched, key)
		return true
	})
	large.order = append(large.order, large.patched...)
}

// findLargeValues starts following those of a lane's large values that the player may see.
func (l *Link) findLargeValues(e *Encoder, lane *Lane) {
	e.spans = l.state.lanes[lane.Index].large.AppendSpans(e.spans[:0])
	list := bitset.Pack(e.lists.room(len(e.spans)), e.spans)
	for span := range l.view.admitted(list, list, lane.Audience, false).All() {
		span.Mask &= l.words[span.Word].known
		for slot := range span.All() {
			key := valueKey{NetID{slot, l.state.slots[slot].generation}, int32(lane.Index)}
			if _, followed := l.large.queued[key]; followed {
				continue
			}
			if l.large.queued == nil {
				l.large.queued = map[valueKey]string{}
			}
			l.large.queued[key], l.large.order = "", append(l.large.order, key)
		}
	}
}

// version is a large value as a client has it.
type version struct {
	bytes string
	// tick is when the server queued it.
	tick uint32
}

func (rep *Replica) readValueMessage(kind byte, body []byte) bool {
	var key valueKey
	var lane, tick uint32
	body, ok := takeNumbers(body, &lane, &key.id.Slot, &key.id.Generation)
	if !ok || !isSlot(key.id.Slot) || uint64(lane) >= uint64(len(rep.schema.Lanes)) || !rep.schema.Lanes[lane].IsValue {
		return false
	}
	if key.lane = int32(lane); kind == messageForget {
		delete(rep.large, key)
		return true
	}
	if body, ok = takeNumbers(body, &tick); !ok {
		return false
	}
	value, ok := applyPatch(rep.large[key].bytes, body, MaxValue)
	rep.large[key] = version{value, tick}
	rep.emit(Event{Kind: EventValue, ID: key.id, Lane: rep.schema.Lanes[lane]})
	return ok
}

// noteValue is told of each value that a packet sets or leaves out of a record. Unless it is large, the versions queued
// so far are out of date, even those that have yet to arrive.
func (rep *Replica) noteValue(lane *Lane, slot uint32, sent bool) {
	if sent && isLarge(rep.Past.Value(lane, rep.tick, slot)) {
		return
	}
	if rep.outdated == nil {
		rep.outdated = make([][]uint32, len(rep.schema.Lanes))
	}
	ticks := &rep.outdated[lane.Index]
	lengthen(ticks, int(slot)+1)
	(*ticks)[slot] = rep.tick
}

// noteRecord is noteValue for all of a record's values. Its shape is nil if the slot is empty.
func (rep *Replica) noteRecord(slot uint32, shape *Shape) {
	for _, lane := range rep.schema.Lanes {
		if lane.IsValue {
			rep.noteValue(lane, slot, shape != nil && slices.Contains(shape.Lanes, lane))
		}
	}
}

// Value returns the bytes of an entity's value at a kept tick. A large value is the newest version that has arrived whole,
// and ok is false if there is none, or if the value has been known not to be large since that version or since the tick.
func (rep *Replica) Value(lane *Lane, tick uint32, id NetID) (value string, ok bool) {
	if value := rep.Past.Value(lane, tick, id.Slot); !isLarge(value) {
		return value, true
	}
	var outdated uint32
	if rep.outdated != nil && int(id.Slot) < len(rep.outdated[lane.Index]) {
		outdated = rep.outdated[lane.Index][id.Slot]
	}
	v := rep.large[valueKey{id, int32(lane.Index)}]
	return v.bytes, min(v.tick, tick) > outdated
}
