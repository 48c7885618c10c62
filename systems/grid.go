package systems

import (
	"math"
	"math/bits"
	"slices"
)

type point struct {
	Vec
	slot uint32
}

// nowhere is where a point lies once it has left its place in the grid. It is in range of nothing.
var nowhere = Vec{X: float32(math.Inf(1))}

// grid sorts points by cell, row after row, so that the cells of a row are one run of memory. Cells wrap round at the
// edges: the world needs no bounds, and a few points far away cost nothing.
//
// A point keeps its place while it stays near where it was when sorted, and searches look that much farther.
type grid struct {
	// points holds the sorted points, and from sorted on the strays that have arrived or gone far since.
	points []point
	sorted int
	starts []int32
	// drift is the square of the farthest that a sorted point has gone.
	drift float32
	// wasted counts the points that searches would not have tested if the grid had been sorted anew.
	wasted int

	// Rows are taller than cells are wide, since a row costs a query more than a cell does.
	height, perX, perY  float64
	columnMask, rowMask uint32
	columnBits, rowBits uint
	cells               []uint32
	spare               []point
	runs                []run
}

// run is the points from one index up to another.
type run struct{ from, to int32 }

// middle is the number of the row and column at 0. It makes conversion to an integer round down on both sides, and leaves
// a float64 a thousandth of a cell of precision.
const middle = 1 << 42

// coordinate maps a position to a row or column number, in the same order.
func coordinate(v float32, per float64) int64 {
	scaled := float64(v)*per + middle
	if !(scaled > 0) {
		return 0
	}
	if scaled > 2*middle {
		return 2 * middle
	}
	return int64(scaled)
}

func (g *grid) cell(p Vec) uint32 {
	return uint32(coordinate(p.Y, g.perY))&g.rowMask<<(g.columnBits&31) | uint32(coordinate(p.X, g.perX))&g.columnMask
}

// resize picks cells for the density of the points, and for queries of the given radius unless that is 0.
func (g *grid) resize(radius float32) {
	lo, hi := Vec{math.MaxFloat32, math.MaxFloat32, 0}, Vec{-math.MaxFloat32, -math.MaxFloat32, 0}
	const samples = 256
	for i := 0; i < len(g.points); i += 1 + len(g.points)/samples {
		if p := g.points[i]; p.Vec != nowhere {
			lo, hi = Vec{min(lo.X, p.X), min(lo.Y, p.Y), 0}, Vec{max(hi.X, p.X), max(hi.Y, p.Y), 0}
		}
	}
	width, height := max(float64(hi.X)-float64(lo.X), 1e-3), max(float64(hi.Y)-float64(lo.Y), 1e-3)
	// Starting on a row takes about as long as testing this many points, so the best cell of a row's height holds as many.
	const rowCost = 24
	share := rowCost / float64(len(g.points)+1)
	if g.height = max(math.Sqrt(width*height*share), max(width, height)*share); radius > 0 {
		g.height = min(g.height, float64(radius)) // the points may be crowded in one corner
	}
	g.perX, g.perY = 3/g.height, 1/g.height
	g.columnBits, g.rowBits = uint(bits.Len64(uint64(min(width*g.perX, 1<<20))+2)), uint(bits.Len64(uint64(min(height*g.perY, 1<<20))+2))
	for g.columnBits+g.rowBits > g.mostBits() {
		if g.columnBits > g.rowBits {
			g.columnBits--
		} else {
			g.rowBits--
		}
	}
	g.columnMask, g.rowMask = 1<<g.columnBits-1, 1<<g.rowBits-1
}

// mostBits bounds the number of cells.
func (g *grid) mostBits() uint { return uint(bits.Len(uint(len(g.points)/2 + 64))) }

// sort files every point anew, and tells each slot's place its index, with the given sign.
func (g *grid) sort(radius float32, places []place, sign int32) {
	g.resize(radius)
	g.drift, g.wasted = 0, 0
	count := 1 << (g.columnBits + g.rowBits)
	g.starts = slices.Grow(g.starts[:0], 1<<g.mostBits()+2)[:count+2]
	clear(g.starts)
	g.cells = slices.Grow(g.cells[:0], len(g.points))[:len(g.points)]
	starts, cells := g.starts, g.cells
	for i, p := range g.points {
		cell := uint32(count) // past the last, to be dropped
		if p.X != nowhere.X {
			cell = g.cell(p.Vec)
		}
		cells[i] = cell
		starts[cell]++
	}
	total := int32(0)
	for i, n := range starts {
		total += n
		starts[i] = total
	}
	sorted := slices.Grow(g.spare[:0], len(g.points))[:len(g.points)]
	for i, p := range g.points {
		starts[cells[i]]--
		sorted[starts[cells[i]]] = p
		if int(cells[i]) != count {
			at := &places[p.slot]
			at.index, at.anchorX, at.anchorY = sign*(starts[cells[i]]+1), p.X, p.Y
		}
	}
	g.sorted = int(starts[count])
	g.points, g.spare = sorted[:g.sorted], g.points
}

// shrink lets go of the memory that the next sort could have used.
func (g *grid) shrink() { g.points, g.spare, g.cells = slices.Clone(g.points), nil, nil }

// appendRow appends the points of one row between two values of X, in two runs if the row wraps round.
func (g *grid) appendRow(dst []run, row int64, left, right float32) []run {
	columns := int64(1) << (g.columnBits & 31)
	starts := g.starts[row&(1<<(g.rowBits&31)-1)<<(g.columnBits&31):]
	from, to := coordinate(left, g.perX), coordinate(right, g.perX)
	if to-from+1 >= columns {
		return append(dst, run{starts[0], starts[columns]})
	}
	if from, to = from&(columns-1), to&(columns-1); from <= to {
		return append(dst, run{starts[from], starts[to+1]})
	}
	return append(dst, run{starts[from], starts[columns]}, run{starts[0], starts[to+1]})
}

// band returns the rows between two values of Y, or false if that is all of them.
func (g *grid) band(low, high float32) (from, to int64, ok bool) {
	from, to = coordinate(low, g.perY), coordinate(high, g.perY)
	return from, to, g.sorted > 0 && to-from < 1<<g.rowBits && from > 0 && to < 2*middle
}

// rowEdges returns the values of Y between which a row lies.
func (g *grid) rowEdges(row int64) (low, high float64) {
	return float64(row-middle) * g.height, float64(row+1-middle) * g.height
}

// reach widens a search past the drift, and past any rounding.
func (g *grid) reach(radius float32) float32 {
	const margin = 0.01 // in cells' widths
	return (radius+sqrt(g.drift))*1.0001 + float32(margin/g.perX)
}

// around returns runs that hold every point within radius of centre. They are valid until the next search.
func (g *grid) around(centre Vec, radius float32) []run {
	reach := g.reach(radius)
	from, to, ok := g.band(centre.Y-reach, centre.Y+reach)
	if !ok {
		return g.finish(append(g.runs[:0], run{0, int32(g.sorted)}), 0)
	}
	runs := g.runs[:0]
	for row := from; row <= to; row++ {
		low, high := g.rowEdges(row)
		var gap float64
		if y := float64(centre.Y); y < low {
			gap = low - y
		} else if y > high {
			gap = y - high
		}
		var chord float32
		if square := reach*reach - float32(gap*gap); square > 0 {
			chord = sqrt(square)
		}
		runs = g.appendRow(runs, row, centre.X-chord, centre.X+chord)
	}
	return g.finish(runs, 2*(reach-radius)/(reach+float32(g.height)/2))
}

// finish adds the strays to a search's runs, of which it counts a share as waste.
func (g *grid) finish(runs []run, wastedShare float32) []run {
	var tested int32
	for _, r := range runs {
		tested += r.to - r.from
	}
	if g.wasted += int(float32(tested)*wastedShare) + len(g.points) - g.sorted; len(g.points) > g.sorted {
		runs = append(runs, run{int32(g.sorted), int32(len(g.points))})
	}
	g.runs = runs
	return runs
}

// within appends the slots closer to centre than radius. The third axis counts unless depth is 0.
func (g *grid) within(dst []uint32, centre Vec, radius, depth float32) []uint32 {
	if len(g.points) == 0 {
		return dst
	}
	for _, r := range g.around(centre, radius) {
		points, n := g.points[r.from:r.to], len(dst)
		if dst = slices.Grow(dst, len(points)); depth == 0 {
			dst = dst[:n+pickFlat(dst[n:cap(dst)], points, centre.X, centre.Y, radius*radius)]
		} else {
			dst = dst[:n+pickDeep(dst[n:cap(dst)], points, centre, radius*radius)]
		}
	}
	return dst
}

// below returns 1 if one square is less than another, and otherwise 0. Floats that are not negative order as their bits do,
// which allows a count with no branch to mispredict.
func below(square, limit float32) int {
	return int((uint64(math.Float32bits(square)) - uint64(math.Float32bits(limit))) >> 63)
}

//go:noinline
func pickFlat(dst []uint32, points []point, centreX, centreY, limit float32) (n int) {
	for i := range points {
		p := &points[i]
		x, y := p.X-centreX, p.Y-centreY
		dst[n] = p.slot
		n += below(x*x+y*y, limit)
	}
	return n
}

//go:noinline
func pickDeep(dst []uint32, points []point, centre Vec, limit float32) (n int) {
	for i := range points {
		p := &points[i]
		gap := p.minus(centre)
		dst[n] = p.slot
		n += below(gap.dot(gap), limit)
	}
	return n
}

// along appends the slots within radius of a segment.
func (g *grid) along(dst []uint32, a, b Vec, radius float32) []uint32 {
	ray := newSegment(a, b)
	for _, r := range g.beside(a, b, radius) {
		for _, p := range g.points[r.from:r.to] {
			if ray.passes(p.Vec, radius) && p.Vec != nowhere {
				dst = append(dst, p.slot)
			}
		}
	}
	return dst
}

// beside is around for a segment.
func (g *grid) beside(a, b Vec, radius float32) []run {
	reach := g.reach(radius)
	from, to, ok := g.band(min(a.Y, b.Y)-reach, max(a.Y, b.Y)+reach)
	if !ok {
		return g.finish(append(g.runs[:0], run{0, int32(g.sorted)}), 0)
	}
	runs := g.runs[:0]
	for row := from; row <= to; row++ {
		left, right := a.X, b.X
		if rise := float64(b.Y - a.Y); rise != 0 {
			low, high := g.rowEdges(row)
			xAt := func(y float64) float32 { return a.X + (b.X-a.X)*float32(min(1, max(0, (y-float64(a.Y))/rise))) }
			left, right = xAt(low-float64(reach)), xAt(high+float64(reach))
		}
		runs = g.appendRow(runs, row, min(left, right)-reach, max(left, right)+reach)
	}
	return g.finish(runs, (reach-radius)/(reach+float32(g.height)/2))
}
