package replication

import (
	"encoding/binary"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// Call is one call of an RPC, encoded once for all players.
type Call struct {
	RPC    *RPC
	Target NetID
	Args   []byte
	// Refs lists the entities in the arguments.
	Refs []NetID
	// Departed is set if the target was destroyed in the tick of the call.
	Departed *Departed
}

// Departed is an entity as it was at the moment of its destruction.
type Departed struct {
	Species  *Species
	Portrait *Portrait
	// Relations is by player id.
	Relations [256]Relation
}

// Call queues an RPC if the player is in its audience and knows its target, and returns the bytes queued.
//
// State and calls travel apart, so either can overtake the other. An entity that the client may not have yet is
// therefore introduced among the calls, and a record that removes an entity says how far the calls must be read first.
func (l *Link) Call(e *Encoder, c *Call) int {
	stream, slot := &l.streams[callStream], c.Target.Slot
	relation := l.view.Relation(slot)
	known := l.Knows(c.Target)
	if d := c.Departed; d != nil {
		relation = d.Relations[l.player]
		known = d.Species.IsKnown(relation)
	}
	if !known || !c.RPC.Audience().Admits(relation) {
		return 0
	}
	before := stream.end()
	if d := c.Departed; d != nil {
		l.pushIntroduction(e, c.Target, d.Species.shapes[relation], d.Portrait)
		l.grow(int(slot>>6) + 1)
		l.words[slot>>6].unsure |= 1 << (slot & 63)
		l.touch(bitset.SpanOf(slot))
	} else {
		l.introduce(e, c.Target)
	}
	for _, ref := range c.Refs {
		if l.Knows(ref) {
			l.introduce(e, ref)
		}
	}
	var buf [32]byte
	head := appendNumbers(append(buf[:0], messageCall), uint32(c.RPC.Index), slot, c.Target.Generation)
	if c.RPC.Flags&ExecuteOnPrediction != 0 && relation.Owned() {
		head = appendNumbers(head, l.state.tick)
	} else if c.RPC.Flags&ExecuteOnPrediction != 0 {
		head = appendNumbers(head, 0)
	}
	stream.push(head, c.Args)
	l.notes.pin(slot, stream.end())
	for _, ref := range c.Refs {
		if l.Knows(ref) {
			l.notes.pin(ref.Slot, stream.end())
		}
	}
	return int(stream.end() - before)
}

func appendNumbers(dst []byte, numbers ...uint32) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

// takeNumbers is the reverse of appendNumbers. It returns what follows, or false if src is too short.
func takeNumbers(src []byte, numbers ...*uint32) ([]byte, bool) {
	for _, number := range numbers {
		v, n := binary.Uvarint(src)
		if n <= 0 {
			return nil, false
		}
		*number, src = uint32(v), src[n:]
	}
	return src, true
}

// Knows reports whether the player knew of an entity when the link last observed a tick.
func (l *Link) Knows(id NetID) bool {
	return l.knows(id.Slot) && l.state.slots[id.Slot].generation == id.Generation
}

func (l *Link) introduce(e *Encoder, id NetID) {
	if l.words[id.Slot>>6].unsure>>(id.Slot&63)&1 != 0 && l.notes.introduce(id.Slot) {
		l.pushIntroduction(e, id, l.shapeOf(id.Slot), nil)
	}
}

func (l *Link) pushIntroduction(e *Encoder, id NetID, shape *Shape, portrait *Portrait) {
	e.message.Truncate(0)
	e.putPortrait(&e.message, id, shape, portrait)
	var buf [16]byte
	l.streams[callStream].push(appendNumbers(append(buf[:0], messageIntroduce), l.state.tick, id.Slot), e.message.Bytes())
}

// Reply queues the answer to a request.
func (l *Link) Reply(request uint32, reply []byte) { l.answer(messageReply, request, reply) }

// Refuse queues the news that a request will not be answered, and why.
func (l *Link) Refuse(request uint32, reason string) {
	l.answer(messageRefusal, request, bytesOf(reason[:min(len(reason), MaxPacket)]))
}

func (l *Link) answer(kind byte, request uint32, body []byte) {
	var buf [8]byte
	l.streams[callStream].push(appendNumbers(append(buf[:0], kind), request), body)
}

// IsOverwhelmed reports whether more than MaxUnacknowledged bytes of calls wait. The link is then of no further use.
func (l *Link) IsOverwhelmed() bool {
	return l.streams[callStream].unacknowledged() > MaxUnacknowledged
}
