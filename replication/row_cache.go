package replication

import (
	"math/bits"
	"slices"

	"github.com/sightline-engine/sightline/internal/bitio"
)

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

// locateSpan is locate for entities of one page.
//
//go:noinline
func locateSpan(rows []codedRow, mask uint64, now, base, older, stride int32) {
	for i := range rows {
		rows[i].start(now, base, older, int32(bits.TrailingZeros64(mask))*stride)
		mask &= mask - 1
	}
}
