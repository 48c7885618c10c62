package replication

import (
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
