package systems

import (
	"errors"
	"math/bits"

	"github.com/sightline-engine/sightline/components"
	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/internal/bitset"
	"github.com/sightline-engine/sightline/replication"
)

// Groups is how a game drives its sync groups.
type Groups struct {
	// OffByDefault names the groups that are off until toggled on.
	OffByDefault replication.Flags
	// Rules holds the rule of each group that has one.
	Rules [components.SyncGroups]Rule
}

// Visibility decides, once per tick, how each player stands to each entity.
type Visibility struct {
	world     *ecs.World
	ownership *Ownership
	space     *Space
	context   any
	groups    Groups
	ruled     replication.Flags
	// sticky says that some rule has hysteresis, so what was on must not pass to a slot's next entity.
	sticky bool
	// direct says that rules must ask the world itself.
	direct bool

	masks        *ecs.Map[components.SyncGroupMask]
	toggles      []*components.Toggles // by slot
	spareToggles []*components.Toggles
	sights       [256]*Sight

	// A pass is a stretch in which the world stands still, so rules can share their work.
	pass       uint64
	teamLists  map[teamKey]*teamList
	viewpoints *ecs.Filter1[components.Viewpoint]
	pawns      *ecs.Filter1[components.Possessed]
	allScouts  []ecs.Entity
	scoutsPass uint64
	look       look
	scoutLook  []look
	found      []uint32
	edges      edgeScratch
	// flips holds those of all views.
	flips []bitset.Span
	next  bitset.Set
	freed []uint32
}

// Sight is one player's part of Visibility.
type Sight struct {
	// View is the decision of the last tick.
	View replication.View
	// Camera is an entity that the player sees from without owning it.
	Camera ecs.Entity

	player PlayerID
	// toggled holds the slots whose setting differs from the default. It is an index of their SyncGroupMasks.
	toggled    [components.SyncGroups]bitset.Set
	retoggled  replication.Flags
	viewpoints []ecs.Entity
	owned      []bitset.Span
	perimeters [components.SyncGroups]*perimeter
}

// NewVisibility takes charge of the sync groups of a world that has no entities yet. space may be nil if no rule needs
// it. context is handed to the game's own tests.
func NewVisibility(w *ecs.World, ownership *Ownership, space *Space, groups Groups, context any) *Visibility {
	w.Universal(ecs.ComponentID[components.SyncGroupMask](w))
	v := &Visibility{
		world: w, ownership: ownership, space: space, context: context, groups: groups,
		masks: ecs.Protect[components.SyncGroupMask](w), teamLists: map[teamKey]*teamList{},
		viewpoints: ecs.NewFilter1[components.Viewpoint](w), pawns: ecs.NewFilter1[components.Possessed](w),
	}
	for g, rule := range groups.Rules {
		if rule != nil {
			v.ruled |= 1 << g
			rule.walk(func(r Rule) {
				near, _ := r.(Range)
				v.sticky = v.sticky || near.hysteresis > 0
			})
		}
	}
	v.groups.OffByDefault |= v.ruled
	return v
}

// AddPlayer returns the Sight of a new player.
func (v *Visibility) AddPlayer(player PlayerID) *Sight {
	s := &Sight{player: player}
	s.View.Limited, s.View.Granted = v.groups.OffByDefault, v.groups.OffByDefault
	v.sights[player], v.ownership.estates[player].transfers = s, nil
	return s
}

// RemovePlayer forgets a player's settings, so that whoever gets its id next inherits none.
func (v *Visibility) RemovePlayer(s *Sight) {
	for g, toggled := range s.toggled {
		for slot := range toggled.All() {
			v.toggles[slot][g][s.player>>6] &^= 1 << (s.player & 63)
		}
	}
	*s, v.sights[s.player] = Sight{player: s.player}, nil
}

// IsSet reports whether toggling would change nothing. It is all that most calls of Toggle come to, so it is kept small.
func (v *Visibility) IsSet(s *Sight, slot uint32, group replication.Flags, on bool) bool {
	g := bits.TrailingZeros16(uint16(group))
	return g < len(s.toggled) && group&(group-1|v.ruled) == 0 && s.toggled[g].Has(slot) == (on == (group&v.groups.OffByDefault != 0))
}

// Toggle sets groups of a living entity for a player, unless it is the owner.
func (v *Visibility) Toggle(s *Sight, e ecs.Entity, groups replication.Flags, on bool) error {
	slot := e.Index()
	switch {
	case groups == 0 || groups&^replication.AllSyncGroups != 0:
		return errors.New("there are only SyncGroup1 to SyncGroup5")
	case groups&v.ruled != 0:
		return errors.New("a sync group that has a rule cannot be toggled")
	case v.ownership.Owner(slot) == s.player:
		return nil
	}
	for g := range s.toggled {
		if groups>>g&1 == 0 || v.IsSet(s, slot, 1<<g, on) {
			continue
		}
		toggles := reach(&v.toggles, slot)
		if *toggles == nil {
			if last := len(v.spareToggles) - 1; last >= 0 {
				*toggles, v.spareToggles = v.spareToggles[last], v.spareToggles[:last]
			} else {
				*toggles = new(components.Toggles)
			}
			*v.masks.Get(e) = components.MaskOf(*toggles)
		}
		(*toggles)[g][s.player>>6] ^= 1 << (s.player & 63)
		s.toggled[g].Put(slot, !s.toggled[g].Has(slot))
		s.retoggled |= 1 << g
	}
	return nil
}

// Forget drops the settings of an entity that is being destroyed.
func (v *Visibility) Forget(e ecs.Entity) {
	slot := e.Index()
	if v.sticky {
		v.freed = append(v.freed, slot)
	}
	toggles := at(v.toggles, slot)
	if toggles == nil {
		return
	}
	for g := range toggles {
		for player := range bitset.Set(toggles[g][:]).All() {
			v.sights[player].toggled[g].Remove(slot)
			v.sights[player].retoggled |= 1 << g
		}
	}
	*toggles, v.toggles[slot], v.spareToggles = components.Toggles{}, nil, append(v.spareToggles, toggles)
}

// Enabled returns the groups that are on for a player and a living entity: toggled ones as they are set now, and ruled
// ones as the last tick decided.
func (v *Visibility) Enabled(s *Sight, slot uint32) replication.Flags {
	if v.ownership.Owner(slot) == s.player {
		return replication.AllSyncGroups
	}
	on := replication.AllSyncGroups &^ v.groups.OffByDefault
	for g := range s.toggled {
		if s.toggled[g].Has(slot) || v.ruled>>g&1 != 0 && s.View.On[g].Has(slot) {
			on ^= 1 << g
		}
	}
	return on
}

// RelationsNow decides for one entity at once, for every player, as Update would. It uses neither the grid nor the
// teams' lists, as bringing those up to date would cost in proportion to the world.
func (v *Visibility) RelationsNow(e ecs.Entity, relations *[256]replication.Relation) {
	v.beginPass()
	v.direct = true
	defer func() { v.direct = false }()
	for player, s := range v.sights {
		if s == nil {
			continue
		}
		if v.ownership.Owner(e.Index()) == s.player {
			relations[player] = replication.Owning
			continue
		}
		on := v.Enabled(s, e.Index()) &^ v.ruled
		for g, rule := range v.groups.Rules {
			for i := 0; rule != nil && i < len(s.viewpoints); i++ {
				if v.look = (look{v, s.player, s.viewpoints[i], s.View.On[g]}); rule.holds(&v.look, e.Index()) {
					on |= 1 << g
				}
			}
		}
		relations[player] = replication.Relation(on)
	}
}

// beginPass finds every player's viewpoints.
func (v *Visibility) beginPass() {
	if v.pass++; v.ruled == 0 {
		return
	}
	for _, s := range v.sights {
		if s == nil {
			continue
		}
		if s.viewpoints = s.viewpoints[:0]; v.world.Alive(s.Camera) {
			s.viewpoints = append(s.viewpoints, s.Camera)
		}
		for _, controller := range v.ownership.Controllers(s.player) {
			if pawn := v.ownership.Pawn(controller); !pawn.IsZero() {
				s.viewpoints = append(s.viewpoints, pawn)
			}
		}
		for _, slot := range v.freed {
			for g := range s.View.On {
				if v.ruled>>g&1 != 0 {
					s.View.On[g].Remove(slot)
				}
			}
		}
	}
	for e := range v.viewpoints.All() {
		if s := v.sights[v.ownership.Owner(e.Index())]; s != nil {
			s.viewpoints = append(s.viewpoints, e)
		}
	}
	for key, list := range v.teamLists {
		for _, slot := range v.freed {
			list.set.Remove(slot)
		}
		const keptPasses = 1024
		if v.pass-list.pass > keptPasses {
			delete(v.teamLists, key)
		}
	}
	v.freed = v.freed[:0]
}

// scouts returns every pawn and every entity with a Viewpoint.
func (v *Visibility) scouts() []ecs.Entity {
	if v.scoutsPass != v.pass {
		v.scoutsPass, v.allScouts = v.pass, v.allScouts[:0]
		for e := range v.pawns.All() {
			v.allScouts = append(v.allScouts, e)
		}
		for e := range v.viewpoints.All() {
			v.allScouts = append(v.allScouts, e)
		}
	}
	return v.allScouts
}

// Update decides every player's View.
func (v *Visibility) Update() {
	if v.beginPass(); v.space != nil && v.ruled != 0 {
		v.space.look()
	}
	words := (v.world.Raw().Capacity() + 63) / 64
	v.next.Grow(words)
	v.flips = emptied(v.flips)
	for _, s := range v.sights {
		if s != nil {
			first := len(v.flips)
			v.update(s, v.next[:words])
			s.View.Flips = v.flips[first:]
		}
	}
	if v.space != nil {
		v.space.looked()
	}
}

// update uses next, which is empty before and after.
func (v *Visibility) update(s *Sight, next bitset.Set) {
	view, estate := &s.View, &v.ownership.estates[s.player]
	view.Limited |= s.retoggled
	stale, transferred := v.ruled|s.retoggled, len(estate.transfers) > 0
	if view.Disowned = view.Disowned[:0]; transferred {
		v.transfer(s, estate.transfers, next)
		estate.transfers, stale = estate.transfers[:0], view.Limited
	}
	s.retoggled = 0

	for groups := view.Limited; groups != 0; groups &= groups - 1 {
		g := bits.TrailingZeros16(uint16(groups))
		var byDefault uint64
		if v.groups.OffByDefault>>g&1 == 0 {
			byDefault = ^byDefault
		}
		known := len(view.On[g])
		for view.On[g].Grow(len(next)); known < len(next); known++ {
			view.On[g][known] = byDefault
		}
		rule := v.groups.Rules[g]
		if stale>>g&1 == 0 || rule != nil && v.patrol(s, g, transferred) {
			continue
		}
		if rule != nil {
			v.applyRule(s, rule, view.On[g], next)
		} else {
			for w := range next {
				next[w] = s.toggled[g].Word(uint32(w)) ^ byDefault
			}
		}
		for _, owned := range s.owned {
			next[owned.Word] |= owned.Mask
		}
		v.flips = adopt(view.On[g], next, v.flips)
	}
}

// transfer brings what the player owns up to date. An entity that came and went since the last tick leaves no trace.
func (v *Visibility) transfer(s *Sight, slots []uint32, toggled bitset.Set) {
	view := &s.View
	for _, slot := range slots {
		toggled[slot>>6] ^= 1 << (slot & 63)
	}
	first := len(v.flips)
	v.flips = toggled.AppendSpans(v.flips)
	for _, span := range v.flips[first:] {
		view.Owned.Grow(int(span.Word) + 1)
		if lost := view.Owned[span.Word] & span.Mask; lost != 0 {
			view.Disowned = append(view.Disowned, bitset.Span{Word: span.Word, Mask: lost})
		}
		view.Owned[span.Word] ^= span.Mask
	}
	clear(toggled)
	s.owned = view.Owned.AppendSpans(s.owned[:0])
}

func (v *Visibility) applyRule(s *Sight, rule Rule, wasOn, on bitset.Set) {
	for _, viewpoint := range s.viewpoints {
		v.look = look{v, s.player, viewpoint, wasOn}
		v.found = rule.collect(&v.look, v.found[:0])
		mark(on, v.found)
	}
}

//go:noinline
func mark(set bitset.Set, slots []uint32) {
	for _, slot := range slots {
		set[slot>>6] |= 1 << (slot & 63)
	}
}

// adopt moves next into set, which is as long, and appends the bits that differed.
func adopt(set, next bitset.Set, flips []bitset.Span) []bitset.Span {
	set = set[:len(next)]
	for w := 0; w < len(next); w++ {
		for ; w+4 <= len(next); w += 4 { // nearly all words are the same
			if a, b := (*[4]uint64)(set[w:]), (*[4]uint64)(next[w:]); (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2])|(a[3]^b[3]) != 0 {
				break
			}
		}
		if w == len(next) {
			break
		}
		now := next[w]
		if differs := set[w] ^ now; differs != 0 {
			set[w], flips = now, append(flips, bitset.Span{Word: uint32(w), Mask: differs})
		}
	}
	clear(next)
	return flips
}

// Rule returns the rule of a group, counted from 0, or nil.
func (v *Visibility) Rule(group int) Rule { return v.groups.Rules[group] }
