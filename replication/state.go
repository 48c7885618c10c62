package replication

import (
	"slices"
	"strconv"

	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/internal/bitio"
	"github.com/sightline-engine/sightline/internal/bitset"
)

// NetID names an entity on the wire: it is the server's own entity. The zero value is no entity.
type NetID struct{ Slot, Generation uint32 }

// isSlot reports whether a slot can hold an entity.
func isSlot(slot uint32) bool { return slot-1 < MaxEntities }

// NetIDOf returns the NetID of one of the server's entities.
func NetIDOf(e ecs.Entity) NetID { return NetID{e.Index(), e.Generation()} }

// Entity returns the server's entity.
func (id NetID) Entity() ecs.Entity { return ecs.EntityAt(id.Slot, id.Generation) }

// Session is what a client is told about the world that it joins.
type Session struct {
	TickRate, SendEvery uint8
	Seed                uint32
}

// State is the server's replicated state in wire form: quantised once per tick, and shared by all players. It holds
// secrets; a Link lets through only what its View admits.
//
// Each tick goes: Begin; Place and Capture; Seal; then every Link's Observe, calls and Compose.
type State struct {
	Past
	schema  *Schema
	session Session
	// frame counts the ticks that are sent.
	frame  uint32
	shapes shapes

	slots []occupant
	// Who may know each entity: its owner, other players, and other players only while a group is on.
	forOwner, forOthers bitset.Set
	gated               [groupCount]bitset.Set
	gates               Flags

	lanes []laneChanges
	// changedFor holds, for each audience that a lane has, what changed in this tick in any such lane.
	changedFor []audienceChanges
	// largeCount is the sum over the lanes.
	largeCount int
	// baseline is the oldest tick that any link will code against.
	baseline uint32

	// What happened to entities in this tick.
	replacing  bitset.Sparse
	replaced   []bitset.Span // created, destroyed, or both
	reshaped   []reshape
	teleported []uint32

	scratch []byte
	drained []bitset.Span
	// r and input are for the packet that a link is receiving.
	r     bitio.Reader
	input [maxInputCells + 1]uint32
	// mispredicted holds what clients have reported, by field number.
	mispredicted []uint64
}

type occupant struct {
	species    *Species
	generation uint32
}

type reshape struct {
	slot    uint32
	toggled ComponentSet
}

type laneChanges struct {
	gathering bitset.Sparse // since the last tick that was sent
	// byTick holds what each kept tick sent as changed, and now is the newest's.
	byTick [][]bitset.Span
	now    []bitset.Span
	// changed is now as a dense set, and count is its size.
	changed bitset.Set
	count   int
	// audience is an index of changedFor.
	audience int
	// last is the newest tick that sent a change, and lastEarlier the newest before the current tick.
	last, lastEarlier uint32
	// large holds the slots whose value is too long to travel inline.
	large      bitset.Set
	largeCount int
}

type audienceChanges struct {
	Audience
	changed bitset.Set
	any     bool
}

// NewState returns the state of an empty world.
func NewState(schema *Schema, session Session) *State {
	s := &State{Past: newPast(schema, int(session.TickRate)), schema: schema, session: session, lanes: make([]laneChanges, len(schema.Lanes))}
	for i := range s.lanes {
		audience := schema.Lanes[i].Audience
		at := slices.IndexFunc(s.changedFor, func(c audienceChanges) bool { return c.Audience == audience })
		if at < 0 {
			at, s.changedFor = len(s.changedFor), append(s.changedFor, audienceChanges{Audience: audience})
		}
		s.lanes[i].byTick, s.lanes[i].audience = make([][]bitset.Span, s.length), at
	}
	return s
}

// Species is what the entities of one archetype have in common.
type Species struct {
	Components ComponentSet
	// Existence is who may know the entities at all.
	Existence           Audience
	forOwner, forOthers bool
	shapes              [1 << relationBits]*Shape
}

// NewSpecies describes entities with the given components. A player knows one only if it is in existence, and could be
// sent one of the components in substance. The result is nil if nobody can.
func (s *State) NewSpecies(components, substance ComponentSet, existence Audience) *Species {
	shows := func(r Relation) bool {
		return existence.Admits(r) && components.And(substance).And(s.schema.admitted[r]) != ComponentSet{}
	}
	sp := &Species{Components: components, Existence: existence, forOwner: shows(Owning), forOthers: shows(Relation(AllSyncGroups))}
	if !sp.forOwner && !sp.forOthers {
		return nil
	}
	for r := range sp.shapes {
		sp.shapes[r] = s.shapes.get(s.schema, Relation(r), components.And(s.schema.admitted[r]))
	}
	return sp
}

// IsKnown reports whether a player in relation r knows of an entity of the species.
func (sp *Species) IsKnown(r Relation) bool {
	if r.Owned() {
		return sp.forOwner
	}
	return sp.forOthers && sp.Existence.Admits(r)
}

// Occupant returns the entity in a slot and its species, which is nil if the slot holds nothing replicated.
func (s *State) Occupant(slot uint32) (NetID, *Species) {
	if int(slot) >= len(s.slots) {
		return NetID{}, nil
	}
	return NetID{slot, s.slots[slot].generation}, s.slots[slot].species
}

// Slots returns a bound on the slots in use.
func (s *State) Slots() int { return len(s.slots) }

// Begin starts the next tick. No link will code against a tick before baseline, and nothing else will ask for values from
// before the tick needed.
func (s *State) Begin(tick, baseline, needed uint32) {
	s.release(min(baseline, needed))
	s.advance(tick)
	s.frame, s.baseline = tick/uint32(s.session.SendEvery), baseline
	s.reshaped, s.teleported = s.reshaped[:0], s.teleported[:0]
}

// Place says what a slot now holds. A nil species empties it.
func (s *State) Place(id NetID, sp *Species) {
	slot := id.Slot
	if slot > MaxEntities {
		panic("sightline: a world can hold at most " + strconv.Itoa(MaxEntities) + " entities at once")
	}
	if lengthen(&s.slots, int(slot)+1); int(slot>>6) >= len(s.replacing.Set) {
		s.replacing.Grow(int(slot>>6) + 1)
		for i := range s.lanes {
			s.lanes[i].gathering.Grow(int(slot>>6) + 1)
		}
	}
	old := s.slots[slot]
	s.slots[slot] = occupant{sp, id.Generation}
	switch {
	case old == s.slots[slot]:
		return
	case old.generation != id.Generation || old.species == nil || sp == nil:
		s.replacing.Or(bitset.SpanOf(slot))
	default:
		was, now := old.species.Components, sp.Components
		s.reshaped = append(s.reshaped, reshape{slot: slot, toggled: was.AndNot(now).Or(now.AndNot(was))})
	}
	s.forOwner.Put(slot, sp != nil && sp.forOwner)
	s.forOthers.Put(slot, sp != nil && sp.forOthers)
	if sp != nil {
		s.gates |= sp.Existence.Groups
	}
	for g := 0; s.gates>>g != 0; g++ {
		s.gated[g].Put(slot, sp != nil && sp.Existence.Groups>>g&1 != 0)
	}
	if old.species != nil {
		s.dropValues(slot, old.species, sp)
	}
}

// dropValues lets go of the strings and collections of components that a slot has lost.
func (s *State) dropValues(slot uint32, was, now *Species) {
	lost := was.Components
	if now != nil {
		lost = lost.AndNot(now.Components)
	}
	for c := range lost.All() {
		for _, lane := range s.schema.Components[c].Lanes {
			if lane.IsValue {
				s.setValue(lane, slot, nil)
			}
		}
	}
}

// Teleport says that an entity's lerp fields jumped in this tick.
func (s *State) Teleport(slot uint32) { s.teleported = append(s.teleported, slot) }

func isLarge(value string) bool { return len(value) > maxInlineValue }

// IsSending reports whether the current tick is one on which packets go out.
func (s *State) IsSending() bool { return s.tick == s.frame*uint32(s.session.SendEvery) }

// Seal ends the capture. From here to the next Begin the state is only read, so links may compose in parallel.
func (s *State) Seal() {
	s.replaced = s.replacing.Drain(s.replaced[:0])
	for i := range s.lanes {
		lane := &s.lanes[i]
		all := &s.changedFor[lane.audience]
		for _, span := range lane.now {
			lane.changed[span.Word], all.changed[span.Word], all.any = 0, 0, false
		}
	}
	for i := range s.lanes {
		lane := &s.lanes[i]
		kept := &lane.byTick[s.tick&(s.length-1)]
		if *kept = (*kept)[:0]; s.IsSending() {
			s.drained = lane.gathering.Drain(s.drained[:0])
			*kept = append(roomy(*kept, len(s.drained), len(lane.gathering.Set)), s.drained...)
		}
		lane.now, lane.count, lane.lastEarlier = *kept, bitset.Count(*kept), lane.last
		if lane.count == 0 {
			continue
		}
		all := &s.changedFor[lane.audience]
		lane.last, all.any = s.tick, true
		lane.changed.Grow(len(lane.gathering.Set))
		all.changed.Grow(len(lane.gathering.Set))
		for _, span := range lane.now {
			lane.changed[span.Word] = span.Mask
			all.changed[span.Word] |= span.Mask
		}
	}
}
