package systems

import (
	"bytes"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/replication"
)

// Existence limits who may know of the entities that have a component.
type Existence struct {
	Component reflect.Type
	Audience  replication.Audience
}

// Snapshot captures a world into a replication.State. It finds changes by comparing each column with a copy from the
// last tick, 64 rows at a time, so no write can be forgotten and a quiet block costs one comparison.
type Snapshot struct {
	world     *ecs.World
	schema    *replication.Schema
	state     *replication.State
	ownership *Ownership
	// Coder is used for all values that the snapshot takes.
	Coder replication.Coder

	ids []ecs.ID // by component
	// substance holds the components that make an entity replicated.
	substance replication.ComponentSet
	existence []Existence
	tables    []*table // by archetype
	// rewindable holds the components with a rewind field, and arrivals the tick since when each slot has had its own.
	rewindable replication.ComponentSet
	arrivals   []uint32

	left  []ecs.Entity
	slots []uint32
	rows  []replication.Row
	moved []uint64 // by block: the rows that must be taken whatever their bytes
}

// table is the copy of one archetype.
type table struct {
	species  *replication.Species
	version  uint64
	entities []ecs.Entity
	columns  []column
}

type column struct {
	component *replication.Component
	id        ecs.ID
	size      int
	copy      []byte
}

// NewSnapshot returns a Snapshot of a world. The schema's first component must be Owner. Of the engine's components, only
// those in standalone make an entity replicated.
func NewSnapshot(w *ecs.World, schema *replication.Schema, state *replication.State, ownership *Ownership, existence []Existence, standalone reflect.Type) *Snapshot {
	s := &Snapshot{world: w, schema: schema, state: state, ownership: ownership, existence: existence, ids: componentIDs(w, schema)}
	for _, c := range schema.Components {
		if !c.Engine || c.Type == standalone {
			s.substance.Add(c.Index)
		}
		for _, lane := range c.Lanes {
			if lane.Rewind {
				s.rewindable.Add(c.Index)
			}
		}
	}
	return s
}

func componentIDs(w *ecs.World, schema *replication.Schema) []ecs.ID {
	ids := make([]ecs.ID, len(schema.Components))
	for i, c := range schema.Components {
		ids[i] = w.TypeID(c.Type)
	}
	return ids
}

// componentsOf returns the replicated components of an archetype.
func componentsOf(a *ecs.Archetype, ids []ecs.ID) (set replication.ComponentSet) {
	for i, id := range ids {
		if a.Has(id) {
			set.Add(i)
		}
	}
	return set
}

func (s *Snapshot) tableOf(a *ecs.Archetype) *table {
	t := reach(&s.tables, uint32(a.Index()))
	if *t != nil {
		return *t
	}
	var audience replication.Audience
	for _, limit := range s.existence {
		if a.Has(s.world.TypeID(limit.Component)) {
			audience = audience.And(limit.Audience)
		}
	}
	components := componentsOf(a, s.ids)
	*t = &table{species: s.state.NewSpecies(components, s.substance, audience), version: a.Version() - 1}
	for i := range components.All() {
		if c := s.schema.Components[i]; len(c.Lanes) > 0 {
			(*t).columns = append((*t).columns, column{component: c, id: s.ids[i], size: int(c.Type.Size())})
		}
	}
	return *t
}

// Capture brings the state, whose tick has begun, up to date with the world.
func (s *Snapshot) Capture() {
	raw := s.world.Raw()
	s.left = s.left[:0]
	for _, a := range raw.Archetypes() {
		t := s.tableOf(a)
		if t.species == nil || a.Len()+len(t.entities) == 0 {
			continue
		}
		s.moved = append(s.moved[:0], make([]uint64, (a.Len()+63)/64)...)
		if t.version != a.Version() {
			s.captureRows(t, a.Entities())
			t.version = a.Version()
		}
		for i := range t.columns {
			s.captureColumn(&t.columns[i], a)
		}
	}
	for _, e := range s.left {
		id, species := s.state.Occupant(e.Index())
		if a, _ := raw.Locate(e); species != nil && id.Entity() == e && (a == nil || s.tableOf(a).species == nil) {
			s.state.Place(id, nil)
		}
	}
}

// captureRows finds the rows that hold another entity than in the last tick.
func (s *Snapshot) captureRows(t *table, entities []ecs.Entity) {
	if len(t.entities) > len(entities) {
		s.left = append(s.left, t.entities[len(entities):]...)
	}
	t.entities = resized(t.entities, len(entities))
	for block := range s.moved {
		from, to := 64*block, min(64*block+64, len(entities))
		if bytes.Equal(bytesOf(t.entities[from:to]), bytesOf(entities[from:to])) {
			continue
		}
		for row := from; row < to; row++ {
			if e, old := entities[row], t.entities[row]; e != old {
				s.moved[block] |= 1 << (row & 63)
				t.entities[row], s.left = e, append(s.left, old)
				s.place(e, t.species)
			}
		}
	}
}

func (s *Snapshot) place(e ecs.Entity, species *replication.Species) {
	if s.rewindable != (replication.ComponentSet{}) {
		id, old := s.state.Occupant(e.Index())
		if old == nil || id.Entity() != e || species.Components.And(s.rewindable).AndNot(old.Components) != (replication.ComponentSet{}) {
			*reach(&s.arrivals, e.Index()) = s.state.Tick()
		}
	}
	s.state.Place(replication.NetIDOf(e), species)
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

func (s *Snapshot) captureColumn(c *column, a *ecs.Archetype) {
	// Enough rows to pay for choosing each field's conversion, and few enough to stay in the nearest cache.
	const batch = 192
	entities, base := a.Entities(), a.Column(c.id)
	now := unsafe.Slice((*byte)(base), len(entities)*c.size)
	c.copy = resized(c.copy, len(now))
	for block, moved := range s.moved {
		from, to := 64*block*c.size, min(64*(block+1)*c.size, len(now))
		if !bytes.Equal(c.copy[from:to], now[from:to]) {
			moved |= updateRows(c.copy[from:to], now[from:to], c.size)
			if c.component.Index == 0 { // a new owner needs exact values, which only owned entities keep up to date
				s.moved[block] = moved
			}
		}
		if moved == 0 {
			continue
		}
		first, end := len(s.rows), len(s.rows)+bits.OnesCount64(moved)
		s.slots, s.rows = slices.Grow(s.slots, 64)[:end], slices.Grow(s.rows, 64)[:end]
		pickRows(s.rows[first:], s.slots[first:], moved, entities[64*block:], unsafe.Add(base, from), c.size)
		if len(s.rows) >= batch {
			s.captureBatch(c.component)
		}
	}
	s.captureBatch(c.component)

	// A collection can change behind an unchanged pointer, so each is compared in every tick.
	for _, lane := range c.component.Lanes {
		for row := 0; lane.IsValue && row < len(entities); row++ {
			s.state.CaptureValue(&s.Coder, lane, entities[row].Index(), unsafe.Add(base, row*c.size))
		}
	}
}

// pickRows lists the rows of a block that are in a mask.
//
//go:noinline
func pickRows(rows []replication.Row, slots []uint32, mask uint64, entities []ecs.Entity, block unsafe.Pointer, size int) {
	rows = rows[:len(slots)]
	for i := range slots {
		row := bits.TrailingZeros64(mask)
		slots[i], rows[i].Value, mask = entities[row].Index(), unsafe.Add(block, row*size), mask&(mask-1)
	}
}

func (s *Snapshot) captureBatch(c *replication.Component) {
	for _, lane := range c.Lanes {
		if lane.Exact { // the last lane
			owned := 0
			for i, slot := range s.slots {
				if s.ownership.Owner(slot) != 0 {
					s.slots[owned], s.rows[owned] = slot, s.rows[i]
					owned++
				}
			}
			s.slots, s.rows = s.slots[:owned], s.rows[:owned]
		}
		if !lane.IsValue && len(s.rows) > 0 {
			s.state.Capture(&s.Coder, lane, s.slots, s.rows)
		}
	}
	s.slots, s.rows = s.slots[:0], s.rows[:0]
}

// updateRows copies up to 64 rows from now to old, and returns which differed.
func updateRows(old, now []byte, size int) (differed uint64) {
	switch size {
	case 1:
		differed = differingRows[uint8](old, now)
	case 2:
		differed = differingRows[uint16](old, now)
	case 4:
		differed = differingRows[uint32](old, now)
	case 8:
		differed = differingRows[uint64](old, now)
	case 12:
		differed = differingRows[[3]uint32](old, now)
	case 16:
		differed = differingRows[[2]uint64](old, now)
	default:
		for row := range len(now) / size {
			if !bytes.Equal(old[row*size:][:size], now[row*size:][:size]) {
				differed |= 1 << (row & 63)
			}
		}
	}
	copy(old, now)
	return differed
}

func differingRows[T comparable](oldBytes, nowBytes []byte) (differed uint64) {
	var row T
	n := len(nowBytes) / int(unsafe.Sizeof(row))
	old, now := unsafe.Slice((*T)(unsafe.Pointer(&oldBytes[0])), n), unsafe.Slice((*T)(unsafe.Pointer(&nowBytes[0])), n)
	for i := range now {
		if old[i] != now[i] {
			differed |= 1 << (i & 63)
		}
	}
	return differed
}

// Depart returns a living entity as it is now, for calls that must outlast it, or nil if it is not replicated.
func (s *Snapshot) Depart(e ecs.Entity) *replication.Departed {
	a, _ := s.world.Raw().Locate(e)
	t := s.tableOf(a)
	if t.species == nil {
		return nil
	}
	d := &replication.Departed{Species: t.species, Portrait: replication.NewPortrait(s.schema)}
	for _, c := range t.columns {
		d.Portrait.Take(&s.Coder, c.component, s.world.Raw().Get(e, c.id))
	}
	return d
}
