package replication

import (
	"github.com/sightline-engine/sightline/internal/bitset"
)

// Link is the server's end of one client's connection: what that client has been sent and has acknowledged.
//
// The client's baseline is the newest frame that it has acknowledged in full. An entity is in step if the client is sure
// to hold it as it was in that frame; its changes then go as deltas, lane by lane. Otherwise it is behind, because it is
// new, its Relation or components changed, or a record of it was lost or held back; it then goes as a whole record
// until one is acknowledged. All of this is kept in bit sets, so the cost follows what is sent.
type Link struct {
	state  *State
	view   *View
	player uint8

	words []linkWord
	// inStep holds the entities that are known and not behind. It is all that planning reads of most words.
	inStep  bitset.Set
	started bool
	// disowned entities are behind, and the client may still take them for its own.
	disowned bitset.Set
	// The next frame must carry whole the entities that are touched, which fell behind since the last frame, and those that
	// are due and still behind. Both lists are in any order.
	due, touched []bitset.Span

	frames
	// lanes and scales are how the coder has adapted to what this player was sent.
	lanes []laneStats
	// tuning holds, lane after lane, the code of each cell and whether the samples have settled.
	tuning     []byte
	scales     []scale
	recordCost int32

	backlog
	congestion congestion
	streams    [streamCount]outbox
	notes      notes
	large      largeValues
	upstream
}

// linkWord is a link's state for 64 slots.
type linkWord struct {
	known uint64
	// unsure slots have gained or lost an entity, and the client may not have heard.
	unsure uint64
}

// NewLink starts a connection to a client that knows nothing. It reads view in every tick. The budget is in bytes per
// tick.
func NewLink(state *State, view *View, player uint8, budget int) *Link {
	schema := state.schema
	l := &Link{
		state: state, view: view, player: player,
		lanes: make([]laneStats, len(schema.Lanes)), scales: make([]scale, schema.cellCount),
		recordCost: initialRecordCost,
		congestion: newCongestion(budget, state.session),
	}
	l.tuning = make([]byte, schema.cellCount+len(schema.Lanes))
	for i, lane := range schema.Lanes {
		l.lanes[i] = laneStats{cost: costOf(8+6*len(lane.cells), 1), codes: l.tuning[lane.firstCell+i:][:len(lane.cells)]}
	}
	l.heardAt, l.wantedChunk = state.tick, -1
	return l
}

// Observe takes in what the sealed tick did to the entities that the player knows. Call it once in every tick.
func (l *Link) Observe(e *Encoder) {
	s := l.state
	if e.tick != s.tick {
		e.beginTick()
	}
	e.lend(&l.touched)
	if words := (len(s.slots) + 63) >> 6; words > len(l.words) {
		l.grow(words)
	}
	if !l.started {
		l.started = true
		for w := range l.words {
			l.refresh([]bitset.Span{{Word: uint32(w)}}, 0)
		}
		return
	}
	for _, span := range l.view.Disowned {
		if int(span.Word) < len(l.words) {
			l.disowned.Grow(int(span.Word) + 1)
			l.disowned[span.Word] |= span.Mask & l.words[span.Word].known
		}
	}
	if len(s.replaced) > 0 {
		l.refresh(s.replaced, ^uint64(0))
	}
	if len(l.view.Flips) > 0 {
		l.refresh(l.view.Flips, 0)
	}
	for _, r := range s.reshaped {
		span := bitset.SpanOf(r.slot)
		if r.toggled.And(s.schema.admitted[l.view.Relation(r.slot)]) == (ComponentSet{}) {
			span.Mask = 0
		}
		l.refresh([]bitset.Span{span}, 0)
	}
	for _, slot := range s.teleported {
		l.observeTeleport(slot)
	}
}

func (l *Link) grow(words int) {
	lengthen(&l.words, words)
	l.inStep.Grow(words)
}

// touch puts entities behind, until a record from the next frame or a later one is acknowledged.
func (l *Link) touch(span bitset.Span) {
	if span.Mask != 0 {
		l.inStep[span.Word] &^= span.Mask
		l.touched = append(l.touched, span)
	}
}

// behind returns which of 64 slots the client has yet to acknowledge a record of.
func (l *Link) behind(word uint32) uint64 {
	w := l.words[word]
	return w.known&^l.inStep[word] | w.unsure
}

// OldestTick returns the oldest tick whose values the link may yet code against.
func (l *Link) OldestTick() uint32 {
	switch {
	case l.older != nil && (len(l.pending) == 0 || l.pending[0].missing != 0): // otherwise it is about to be replaced
		return l.older.tick
	case l.base != nil:
		return l.base.tick
	case len(l.pending) > 0:
		return l.pending[0].tick
	}
	return l.state.tick
}

// mine returns which of 64 slots the player owns, or may think that it does.
func (l *Link) mine(word uint32) uint64 { return l.view.Owned.Word(word) | l.disowned.Word(word) }

func (l *Link) knows(slot uint32) bool {
	return int(slot>>6) < len(l.words) && l.words[slot>>6].known>>(slot&63)&1 != 0
}

// shapeOf returns what the player is sent of the entity in a slot that it knows.
func (l *Link) shapeOf(slot uint32) *Shape {
	return l.state.slots[slot].species.shapes[l.view.Relation(slot)]
}

func (l *Link) observeTeleport(slot uint32) {
	if l.knows(slot) && l.shapeOf(slot).Lerp {
		l.touch(bitset.SpanOf(slot))
		l.notes.teleport(slot, l.state.tick)
	}
}

// LinkStats counts a link's traffic from the server's side. Durations are in ticks.
type LinkStats struct {
	BytesSent, PacketsSent, PacketsLost uint64
	// RoundTrip includes the waits for the client's next frame and the server's next tick.
	RoundTrip float32
	// Budget is the bytes per tick that the link may carry at the moment.
	Budget    int
	SilentFor uint32
}

// Stats returns the counts so far.
func (l *Link) Stats() LinkStats {
	c := &l.congestion
	return LinkStats{c.bytesSent, c.packetsSent, c.packetsLost, c.roundTrip, c.window / int(l.state.session.SendEvery), l.state.tick - l.heardAt}
}
