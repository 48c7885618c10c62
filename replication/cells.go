package replication

import (
	"math"
	"slices"
	"unsafe"

	"github.com/sightline-engine/sightline/ecs"
)

// Coder moves declared values between Go memory and their wire form. It holds scratch space, so each world has its own.
type Coder struct {
	// Translate, if set, is applied to every entity reference, whichever way it travels.
	Translate func(ecs.Entity) ecs.Entity
	// Finite turns NaN and the infinities into 0, for values that come from a client.
	Finite bool
	// Clamped lists the quantised fields that have had a value that was NaN or out of range, and so was sent as 0 or as the
	// limit.
	Clamped []*Field

	maps map[*Field]*mapScratch
}

// Row pairs a Go value with the place of its cells.
type Row struct {
	Value unsafe.Pointer
	// Cell is the index of the value's first cell.
	Cell int32
	// Changed is made non-zero by Load if it altered a cell.
	Changed uint32
}

func (r *Row) put(cells []uint32, i int, v uint32) {
	cell := &cells[int(uint32(r.Cell))+i]
	r.Changed |= *cell ^ v
	*cell = v
}

func at[T any](r *Row, offset uintptr) *T { return (*T)(unsafe.Add(r.Value, offset)) }

// float reads a float field of either size out of the value at p.
func (f *Field) float(p unsafe.Pointer) float64 {
	if p = unsafe.Add(p, f.Offset); f.Size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

// setFloat writes a float field of either size into the value at p.
func (f *Field) setFloat(p unsafe.Pointer, v float64) {
	if p = unsafe.Add(p, f.Offset); f.Size == 4 {
		*(*float32)(p) = float32(v)
	} else {
		*(*float64)(p) = v
	}
}

// Load turns the given fields of each row's value into cells. It goes field by field, so that the choice of conversion
// is made once for all rows.
func (c *Coder) Load(fields []*Field, rows []Row, cells []uint32) {
	for _, f := range fields {
		c.load(f, rows, cells)
		cells = cells[len(f.cells):]
	}
}

func (c *Coder) load(f *Field, rows []Row, cells []uint32) {
	offset := f.Offset
	switch {
	case f.Kind == KindQuantised:
		for scale := 1 / f.Step; len(rows) > 0; rows = rows[1:] {
			if rows = f.loadSteps(rows, cells, scale, -math.MaxInt32, math.MaxInt32); len(rows) == 0 {
				break
			}
			rows[0].put(cells, 0, nearest(c.clamp(f, f.float(rows[0].Value)*scale)))
		}
	case f.Kind == KindAngle:
		for scale := float64(f.Steps) / (2 * math.Pi); len(rows) > 0; rows = rows[1:] {
			if rows = f.loadSteps(rows, cells, scale, -0.5, float64(f.Steps)-0.5); len(rows) == 0 {
				break
			}
			rows[0].put(cells, 0, nearest(c.wrap(f, f.float(rows[0].Value)*scale)))
		}
	case f.Kind == KindQuaternion && f.Bits != 0:
		for i := range rows {
			for part, v := range at[Quaternion](&rows[i], offset).pack(f.Bits) {
				rows[i].put(cells, part, v)
			}
		}
	case f.Kind == KindEntity:
		for i := range rows {
			e := c.translate(*at[ecs.Entity](&rows[i], offset))
			rows[i].put(cells, 0, e.Index())
			rows[i].put(cells, 1, e.Generation())
		}
	case f.Size == 1:
		for i := range rows {
			rows[i].put(cells, 0, uint32(*at[uint8](&rows[i], offset)))
		}
	case f.Size == 2:
		for i := range rows {
			rows[i].put(cells, 0, uint32(*at[uint16](&rows[i], offset)))
		}
	default:
		for part := range f.cells {
			for i := range rows {
				rows[i].put(cells, part, *at[uint32](&rows[i], offset+4*uintptr(part)))
			}
		}
	}
}

// loadSteps rounds a float field for as long as it lies strictly between two numbers of steps, and returns the rows left.
func (f *Field) loadSteps(rows []Row, cells []uint32, scale, low, high float64) []Row {
	if f.Size == 4 {
		return rows[loadSteps[float32](rows, cells, f.Offset, scale, low, high):]
	}
	return rows[loadSteps[float64](rows, cells, f.Offset, scale, low, high):]
}

//go:noinline
func loadSteps[T float32 | float64](rows []Row, cells []uint32, offset uintptr, scale, low, high float64) int {
	for i := range rows {
		row := &rows[i]
		steps := float64(float64(*(*T)(unsafe.Add(row.Value, offset))) * scale)
		if !(steps > low && steps < high) {
			return i
		}
		row.put(cells, 0, nearest(steps))
	}
	return len(rows)
}

// nearest rounds x, which must fit an int32. Adding 1.5·2^52 leaves the rounded integer in the low bits of the sum.
func nearest(x float64) uint32 { return uint32(math.Float64bits(x + 3<<51)) }

func (c *Coder) noteClamped(f *Field) {
	if !slices.Contains(c.Clamped, f) {
		c.Clamped = append(c.Clamped, f)
	}
}

func (c *Coder) clamp(f *Field, steps float64) float64 {
	c.noteClamped(f)
	if math.IsNaN(steps) {
		return 0
	}
	return math.Copysign(math.MaxInt32, steps)
}

func (c *Coder) wrap(f *Field, steps float64) float64 {
	turn := float64(f.Steps)
	steps = math.RoundToEven(steps)
	if steps -= turn * math.Floor(steps/turn); !(steps >= 0 && steps < turn) {
		c.noteClamped(f)
		return 0
	}
	return steps
}

func (c *Coder) translate(e ecs.Entity) ecs.Entity {
	if c.Translate == nil || e.IsZero() {
		return e
	}
	return c.Translate(e)
}

// Store is the reverse of Load.
func (c *Coder) Store(fields []*Field, rows []Row, cells []uint32) {
	first := 0
	for _, f := range fields {
		c.store(f, rows, cells[first:])
		first += len(f.cells)
	}
}

func (c *Coder) store(f *Field, rows []Row, cells []uint32) {
	offset := f.Offset
	switch {
	case f.Kind == KindQuantised:
		scale := 1 / f.Step // dividing by it gives 0.07 for 7 steps of 0.01, where multiplying would not
		for i := range rows {
			f.setFloat(rows[i].Value, float64(int32(cells[rows[i].Cell]))/scale)
		}
	case f.Kind == KindAngle:
		step := 2 * math.Pi / float64(f.Steps)
		for i := range rows {
			f.setFloat(rows[i].Value, float64(cells[rows[i].Cell])*step)
		}
	case f.Kind == KindQuaternion && f.Bits != 0:
		for i := range rows {
			*at[Quaternion](&rows[i], offset) = quaternionOf(unpackQuaternion(cells[rows[i].Cell:], f.Bits))
		}
	case f.Kind == KindEntity:
		for i := range rows {
			*at[ecs.Entity](&rows[i], offset) = c.translate(ecs.EntityAt(cells[rows[i].Cell], cells[rows[i].Cell+1]))
		}
	case f.Kind == KindBool:
		for i := range rows {
			*at[bool](&rows[i], offset) = cells[rows[i].Cell] != 0
		}
	case f.Size == 1:
		for i := range rows {
			*at[uint8](&rows[i], offset) = uint8(cells[rows[i].Cell])
		}
	case f.Size == 2:
		for i := range rows {
			*at[uint16](&rows[i], offset) = uint16(cells[rows[i].Cell])
		}
	default:
		for part := range f.cells {
			for i := range rows {
				*at[uint32](&rows[i], offset+4*uintptr(part)) = cells[int(rows[i].Cell)+part]
			}
		}
		if c.Finite && f.Kind == KindFloat {
			for _, row := range rows {
				if !(math.Abs(f.float(row.Value)) <= math.MaxFloat64) {
					f.setFloat(row.Value, 0)
				}
			}
		}
	}
}

// LoadOne is Load for the one value at p.
func (c *Coder) LoadOne(fields []*Field, p unsafe.Pointer, cells []uint32) {
	c.Load(fields, []Row{{Value: p}}, cells)
}

// StoreOne is Store for the one value at p.
func (c *Coder) StoreOne(fields []*Field, p unsafe.Pointer, cells []uint32) {
	c.Store(fields, []Row{{Value: p}}, cells)
}
