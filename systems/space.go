package systems

import (
	"cmp"
	"slices"

	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/internal/bitset"
)

// Space indexes the positions of a world's entities, for visibility rules and for the game's own queries. Entities that
// have stood still for a while rest in a grid of their own, so they are seldom sorted, and a range need not test them all
// in every tick. The other grid is sorted whenever searches have wasted as much time as that takes.
type Space struct {
	world     *ecs.World
	axes      *Axes
	component ecs.ID
	// radius is the least of the game's ranges, or 0. It sizes the cells and the stride.
	radius float32

	moving, resting grid
	places          []place // by slot
	stale           bool
	scanned         []scanned // by archetype
	// refreshes counts the times that the positions have been read.
	refreshes uint64
	tick      uint32

	// epoch changes when entities come to rest, and holes counts those that have stopped resting since.
	epoch uint64
	holes int
	// odometer bounds how far any entity has ever moved, leaving out what made it unsettled: that it came, went, stopped
	// resting, or moved more than a stride at once. longestStride is the square of the last refresh's share.
	odometer      float64
	longestStride float32
	// unsettled lists those since the rules last looked, and isUnsettled holds the same.
	unsettled   []point
	isUnsettled bitset.Set

	// travelled bounds how far any entity has moved in this tick, but for the jumpers, which moved more than jumpLength at
	// once. longestStep is the square of the last refresh's share.
	travelled, longestStep float32
	jumpers                []uint32
	jumpLength             float32

	// found is a stack of the results of the searches that are under way.
	found []ecs.Entity
	slots []uint32
}

type place struct {
	Vec
	// anchorX and anchorY are where the point was filed.
	anchorX, anchorY float32
	// index is one more than that of the slot's point: positive if it moves, and negative if it rests. It is 0 for none.
	index int32
	// movedAt is a tick.
	movedAt uint32
}

const (
	// restTicks is how long an entity must stand still to rest, and how often that is looked for.
	restTicks = 32
	// leastResting is the number of entities that pays for a second grid.
	leastResting = 256
)

// NewSpace returns an index of the entities that have the axes' component.
func NewSpace(w *ecs.World, axes *Axes, radius float32) *Space {
	s := &Space{world: w, axes: axes, component: w.TypeID(axes.component), radius: radius, stale: true, epoch: 1}
	s.moving.resize(radius)
	s.resting.resize(radius)
	axes.onRemove(w, func(e ecs.Entity) { s.drop(e.Index()) })
	return s
}

// Forget drops an entity that is being destroyed, which another observer's query may have indexed again.
func (s *Space) Forget(e ecs.Entity) { s.drop(e.Index()) }

// Invalidate says that entities may have moved.
func (s *Space) Invalidate() { s.stale = true }

func (s *Space) drop(slot uint32) {
	switch index := at(s.places, slot).index; {
	case index > 0:
		s.moving.points[index-1].Vec = nowhere
	case index < 0:
		s.resting.points[-index-1].Vec = nowhere
		s.holes++
	default:
		return
	}
	s.places[slot] = place{}
	s.unsettle(slot)
}

func (s *Space) unsettle(slot uint32) {
	if !s.isUnsettled.Has(slot) {
		s.isUnsettled.Add(slot)
		s.unsettled = append(s.unsettled, point{slot: slot})
	}
}

// look brings the index up to date for the rules, and with it where the unsettled entities are.
func (s *Space) look() {
	s.refresh()
	for i := range s.unsettled {
		p := &s.unsettled[i]
		if p.Vec = s.places[p.slot].Vec; s.places[p.slot].index == 0 {
			p.Vec = nowhere
		}
	}
}

// looked says that the rules have seen the unsettled entities.
func (s *Space) looked() {
	for _, p := range s.unsettled {
		s.isUnsettled.Remove(p.slot)
	}
	s.unsettled = emptied(s.unsettled)
}

// refresh brings the index up to date if it may not be.
func (s *Space) refresh() {
	if !s.stale {
		return
	}
	s.stale = false
	s.refreshes++
	raw := s.world.Raw()
	reach(&s.places, uint32(raw.Capacity()))
	// A step widens a rewind's search of both grids, so the fuller one says what is too long for one.
	if s.jumpLength = float32(s.moving.height / 2); s.resting.sorted > s.moving.sorted {
		s.jumpLength = float32(s.resting.height / 2)
	}
	for _, a := range raw.Archetypes() {
		if a.Len() > 0 && a.Has(s.component) {
			s.scan(a)
		}
	}
	s.travelled, s.longestStep = s.travelled+sqrt(s.longestStep), 0
	s.odometer, s.longestStride = s.odometer+float64(sqrt(s.longestStride)), 0
	s.sorted()
}

// sorted returns the moving grid for a search, after sorting it if that has come to pay.
func (s *Space) sorted() *grid {
	// Sorting a point takes about as long as five tests of one.
	g := &s.moving
	if g.wasted > 5*len(g.points) || len(g.points) > 2*g.sorted {
		g.sort(s.radius, s.places, 1)
	}
	return g
}

// settle lays to rest the entities that have stood still, if they are enough to pay for sorting both grids.
func (s *Space) settle() {
	moving, resting := &s.moving, &s.resting
	isStill := func(p point) bool { return p.Vec != nowhere && s.tick-s.places[p.slot].movedAt >= restTicks }
	still := 0
	for _, p := range moving.points {
		if isStill(p) {
			still++
		}
	}
	if still < max(leastResting, len(moving.points)/4, len(resting.points)/16) && 2*s.holes <= len(resting.points) {
		return
	}
	resting.points = slices.Grow(resting.points, still)
	for i, p := range moving.points {
		if isStill(p) {
			resting.points, moving.points[i].Vec = append(resting.points, p), nowhere
		}
	}
	moving.sort(s.radius, s.places, 1)
	resting.sort(s.radius, s.places, -1)
	moving.shrink()
	resting.shrink()
	s.epoch, s.holes = s.epoch+1, 0
}

// EndTick starts the counts of the next tick.
func (s *Space) EndTick() {
	s.travelled, s.jumpers, s.stale = 0, s.jumpers[:0], true
	if s.tick++; s.tick%restTicks == 0 {
		s.settle()
	}
}

// position returns where the entity in a slot was at the last refresh.
func (s *Space) position(slot uint32) (Vec, bool) {
	if int(slot) >= len(s.places) {
		return Vec{}, false
	}
	p := &s.places[slot]
	return p.Vec, p.index != 0
}

// positionNow returns where an entity is.
func (s *Space) positionNow(e ecs.Entity) (Vec, bool) {
	p := s.world.Raw().Get(e, s.component)
	if p == nil {
		return Vec{}, false
	}
	v := s.axes.read(p)
	return v, v.isFinite()
}

func (s *Space) within(dst []uint32, centre Vec, radius, depth float32) []uint32 {
	if len(s.axes.offsets) == 2 && centre.Z == 0 {
		depth = 0
	}
	return s.resting.within(s.sorted().within(dst, centre, radius, depth), centre, radius, depth)
}

func (s *Space) along(dst []uint32, from, to Vec, radius float32) []uint32 {
	return s.resting.along(s.sorted().along(dst, from, to, radius), from, to, radius)
}

// Nearby yields the entities closer to centre than radius.
func (s *Space) Nearby(centre Vec, radius float32, yield func(ecs.Entity) bool) {
	if s.refresh(); radius > 0 && centre.isFinite() {
		s.yieldAll(s.within(s.slots[:0], centre, radius, 1), yield)
	}
}

// AlongRay yields the entities within radius of a segment, in the order in which it passes them.
func (s *Space) AlongRay(from, to Vec, radius float32, yield func(ecs.Entity) bool) {
	if s.refresh(); radius >= 0 && from.isFinite() && to.isFinite() {
		slots := s.along(s.slots[:0], from, to, radius)
		sortAlong(slots, from, to, func(slot uint32) Vec { return s.places[slot].Vec })
		s.yieldAll(slots, yield)
	}
}

func sortAlong[T any](items []T, from, to Vec, position func(T) Vec) {
	ray := newSegment(from, to)
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(ray.share(position(a)), ray.share(position(b))) })
}

// yieldAll names the entities before it yields any, since the loop's body may put another in a slot, or search again.
func (s *Space) yieldAll(slots []uint32, yield func(ecs.Entity) bool) {
	first := len(s.found)
	defer func() { s.found = s.found[:first] }()
	s.slots = slots
	for _, slot := range slots {
		e, _ := s.world.Raw().EntityAt(slot)
		s.found = append(s.found, e)
	}
	for _, e := range s.found[first:] {
		if s.world.Raw().Has(e, s.component) && !yield(e) {
			return
		}
	}
}
