package replication

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/sightline-engine/sightline/internal/bitio"
)

// A row is the coded residuals of one streaming entity. It depends only on the entity, the two baseline ticks and the
// codes, so players who agree on those share it.

type rowEncoder struct {
	history               *history[uint32]
	baseTable, olderTable []int32
	ratio                 int64
	columns               []column

	coded []codedRow
}

// column is how one cell of a row is coded.
type column struct {
	ratio        int64
	shift, order uint
}

func (c column) residual(now, base, older uint32) uint32 {
	return zigzag(now-extrapolate(base, older, c.ratio, c.shift), c.shift)
}

func (e *Encoder) prepareRows(lane *Lane, in *sectionInput) {
	r, h := &e.sections.rowEncoder, e.state.cells[lane.Index]
	r.history, r.ratio = h, extrapolationRatio(e.state.tick, in.base, in.older)
	if r.baseTable, r.olderTable = h.table(in.base), h.table(in.base); in.older != 0 {
		r.olderTable = h.table(in.older)
	}
	r.columns = reused(r.columns, len(lane.cells))
	for i, c := range lane.cells {
		r.columns[i] = column{code(in.codes[i]).ratio(r.ratio), c.shift(), uint(code(in.codes[i]).order())}
	}
}

// olderTableOf returns the baseline's table for an entity that the older frame did not send, which predicts no motion.
func (r *rowEncoder) olderTableOf(u unusualRow) []int32 {
	if u.twice {
		return r.olderTable
	}
	return r.baseTable
}

func (r *rowEncoder) cells(table []int32, slot uint32) []uint32 {
	return r.history.data[r.history.offset(table, slot):]
}

// rowBatch is how many rows are coded at a time, so that the working lists stay in the nearest cache.
const rowBatch = 128

// codedRow is where an entity's cells lie in the history, and its row so far. The bits are wrong once it is longer than a
// code may be.
type codedRow struct {
	now, base, older, len uint32
	bits                  uint64
}

// code returns the rows of up to rowBatch entities.
func (r *rowEncoder) code(slots []uint32, olderTable []int32) []codedRow {
	r.coded = reused(r.coded, len(slots))
	locate(r.coded, slots, r.history.now, r.baseTable, olderTable, int32(len(r.columns)))
	r.addColumns(r.coded)
	return r.coded
}

// addColumns goes column by column, which keeps each loop within the registers.
func (r *rowEncoder) addColumns(rows []codedRow) {
	for i := range r.columns {
		r.columns[i].addTo(rows, &r.history.data[i])
	}
}

func locate(rows []codedRow, slots []uint32, now, base, older []int32, stride int32) {
	rows = rows[:len(slots)]
	for i, slot := range slots {
		word := slot >> 6
		rows[i].start(pageOf(now, word), pageOf(base, word), pageOf(older, word), int32(slot&63)*stride)
	}
}

// locateSpan is locate for entities of one page.
//
//go:noinline
func locateSpan(rows []codedRow, mask uint64, now, base, older, stride int32) {
	for i := range rows {
		rows[i].start(now, base, older, int32(bits.TrailingZeros64(mask))*stride)
		mask &= mask - 1
	}
}

func (row *codedRow) start(now, base, older, within int32) {
	row.now, row.base, row.older, row.len, row.bits = uint32(now+within), uint32(base+within), uint32(older+within), 0, 0
}

// cellAt returns the cell at an offset from the history's tables, which is always within its pages.
func cellAt(cells *uint32, offset uint32) uint32 {
	return *(*uint32)(unsafe.Add(unsafe.Pointer(cells), 4*uintptr(offset)))
}

func (c column) addTo(rows []codedRow, cells *uint32) {
	table, short := bitio.TableOf(c.order)
	add := func(row *codedRow, residual uint32) {
		var code bitio.Code
		if residual < short {
			code = table.Code(residual)
		} else {
			code = bitio.Golomb(residual, c.order)
		}
		row.bits |= code.Bits << (row.len & 63)
		row.len += uint32(code.Len)
	}
	// The three loops do the same. With a constant in place of a variable, the compiler leaves out a quarter of the work.
	switch {
	case c.ratio == 0:
		for i := range rows {
			add(&rows[i], column{shift: c.shift}.residual(cellAt(cells, rows[i].now), cellAt(cells, rows[i].base), 0))
		}
	case c.shift == 0:
		for i := range rows {
			add(&rows[i], column{ratio: c.ratio}.residual(cellAt(cells, rows[i].now), cellAt(cells, rows[i].base), cellAt(cells, rows[i].older)))
		}
	default:
		for i := range rows {
			add(&rows[i], c.residual(cellAt(cells, rows[i].now), cellAt(cells, rows[i].base), cellAt(cells, rows[i].older)))
		}
	}
}

// putLong writes a row that is longer than a code.
func (r *rowEncoder) putLong(w *bitio.Writer, row *codedRow) {
	buf, at := w.Open(9 * len(r.columns))
	for i := range r.columns {
		c, cells := &r.columns[i], r.history.data[i:]
		at = at.Golomb(buf, c.residual(cells[row.now], cells[row.base], cells[row.older]), c.order)
	}
	w.Close(at)
}

func (r *rowEncoder) put(w *bitio.Writer, rows []codedRow) {
	for len(rows) > 0 {
		buf, at := w.Open(7 * len(rows))
		for ; len(rows) > 0 && rows[0].len <= bitio.MaxCode; rows = rows[1:] {
			at = at.Write(buf, bitio.Code{Bits: rows[0].bits, Len: uint(rows[0].len)})
		}
		for w.Close(at); len(rows) > 0 && rows[0].len > bitio.MaxCode; rows = rows[1:] {
			r.putLong(w, &rows[0])
		}
	}
}

// putRows writes the rows of some entities, from the cache unless that is nil.
func (e *Encoder) putRows(w *bitio.Writer, lane *Lane, slots []uint32, olderTable []int32, cache *rowCache) {
	r := &e.sections.rowEncoder
	if cache != nil {
		w.Copy(&cache.long, cache.rows, slots)
		return
	}
	for batch := range slices.Chunk(slots, rowBatch) {
		rows := r.code(batch, olderTable)
		r.put(w, rows)
		for i := 0; e.usage != nil && i < len(r.columns); i++ {
			c, cells := &r.columns[i], r.history.data[i:]
			for _, row := range rows {
				e.charge(lane.firstCell+i, bitio.Golomb(c.residual(cells[row.now], cells[row.base], cells[row.older]), c.order).Len)
			}
		}
	}
}

// rowCache holds the rows of all of a lane's changed entities, for one choice of baselines and codes. It is filled only
// if the last frame had enough use for it.
type rowCache struct {
	baseAge, olderAge uint32
	codes             []byte
	// demand counts the rows asked for in frame, and lastDemand in the frame before.
	frame              uint32
	demand, lastDemand int

	filled   bool
	filledIn uint32
	rows     []bitio.Row // by slot
	// long holds the rows that do not fit a Row.
	long bitio.Writer
}

// rowCacheFor returns the rows for a section, or nil if it had better code its own.
func (e *Encoder) rowCacheFor(lane *Lane, in *sectionInput) *rowCache {
	const (
		cachesPerLane = 8
		leastSection  = 8
		keptFrames    = 64
	)
	s := e.state
	if min(int(in.count), 64*in.inBase.Len()) < leastSection || in.older == 0 || e.usage != nil {
		return nil
	}
	if e.sections.caches[lane.Index] == nil {
		e.sections.caches[lane.Index] = make([]rowCache, cachesPerLane)
	}
	caches := e.sections.caches[lane.Index]
	c := &caches[0]
	for i := range caches {
		other := &caches[i]
		if other.frame != s.frame {
			if other.lastDemand = other.demand; other.frame != s.frame-1 {
				other.lastDemand = 0
			}
			if other.frame, other.demand, other.filled = s.frame, 0, false; s.frame-other.filledIn > keptFrames {
				other.rows = nil
			}
		}
		if other.baseAge == s.tick-in.base && other.olderAge == s.tick-in.older && slices.Equal(other.codes, in.codes) {
			// Copying a row takes about a quarter of the time of coding it.
			if other.demand += int(in.count); !other.filled && 2*other.lastDemand > 3*s.lanes[lane.Index].count {
				e.fill(other, lane, in)
			}
			if !other.filled {
				return nil
			}
			return other
		}
		if other.demand+other.lastDemand < c.demand+c.lastDemand {
			c = other
		}
	}
	c.baseAge, c.olderAge, c.codes = s.tick-in.base, s.tick-in.older, append(c.codes[:0], in.codes...)
	c.demand, c.lastDemand, c.filled = int(in.count), 0, false
	return nil
}

func (e *Encoder) fill(c *rowCache, lane *Lane, in *sectionInput) {
	r := &e.sections.rowEncoder
	c.rows = reused(c.rows, len(e.state.slots))
	c.long.Truncate(0)
	e.prepareRows(lane, in)
	r.coded = reused(r.coded, rowBatch)
	for changed := e.state.lanes[lane.Index].now; len(changed) > 0; {
		spans, n := 0, 0
		for ; spans < len(changed) && n+64 <= rowBatch; spans++ {
			word, mask := changed[spans].Word, changed[spans].Mask
			rows := r.coded[n:][:popCount(mask)]
			locateSpan(rows, mask, pageOf(r.history.now, word), pageOf(r.baseTable, word), pageOf(r.olderTable, word), int32(len(r.columns)))
			n += len(rows)
		}
		rows := r.coded[:n]
		r.addColumns(rows)
		for _, span := range changed[:spans] {
			for long := keepShort(c.rows[span.Word<<6:], span.Mask, rows); long != 0; long &= long - 1 {
				i := bits.OnesCount64(span.Mask & (long&-long - 1))
				start := c.long.BitLen()
				r.putLong(&c.long, &rows[i])
				c.rows[int(span.Word<<6)+bits.TrailingZeros64(long)] = c.long.Row(uint32(start), uint32(c.long.BitLen()))
			}
			rows = rows[popCount(span.Mask):]
		}
		changed = changed[spans:]
	}
	c.filled, c.filledIn = true, e.state.frame
}

// keepShort stores the rows of a page's entities, and returns the mask of those that are too long.
//
//go:noinline
func keepShort(page []bitio.Row, mask uint64, rows []codedRow) (long uint64) {
	for i := 0; mask != 0; i, mask = i+1, mask&(mask-1) {
		row := &rows[i]
		if page[bits.TrailingZeros64(mask)] = (bitio.Code{Bits: row.bits, Len: uint(row.len)}).Row(); row.len > bitio.MaxCode {
			long |= mask & -mask
		}
	}
	return long
}
