package replication

import (
	"math/bits"

	"github.com/sightline-engine/sightline/internal/bitio"
)

// code is how one cell of streaming entities is coded: the Golomb order of its residuals, and whether it is predicted
// along a line or expected to hold still. Each section states its codes, so the client needs no memory of how they
// were chosen. They are chosen per player, from values that it was sent.
type code uint8

const codeLinear code = 1 << 5

func (c code) order() uint8 { return uint8(c &^ codeLinear) }

// ratio returns the factor of extrapolate that the code calls for.
func (c code) ratio(linear int64) int64 {
	if c&codeLinear == 0 {
		return 0
	}
	return linear
}

func (c code) wire() bitio.Code {
	if c == 0 {
		return fixed(0, 1)
	}
	return fixed(uint32(c)<<1|1, 7)
}

func getCode(r *bitio.Reader) code {
	if !r.Bit() {
		return 0
	}
	return code(r.Get(6))
}

// scale is the mean length of a cell's residuals under each predictor, in 256ths of a bit.
type scale struct{ still, linear int32 }

// laneStats is what a link has learnt about one lane.
type laneStats struct {
	// cost is what an entity took in the last sections.
	cost int32
	// samples counts the measurements so far, up to settledSamples.
	samples int32
	// few says that the player was admitted to nearly none of the last changes.
	few bool
	// codes is part of the link's tuning.
	codes []byte
}

const (
	settledSamples = 8
	// Once settled, one section in sampleInterval is measured, on its first sampleSize streaming entities.
	sampleInterval = 8
	sampleSize     = 16
)

// measure appends the scale of each cell, over the first few streaming entities.
func (r *rowEncoder) measure(dst []scale, slots []uint32, unusual []unusualRow) []scale {
	r.coded = reused(r.coded, min(len(slots), sampleSize))
	rows := r.coded
	locate(rows, slots[:len(rows)], r.history.now, r.baseTable, r.olderTable, int32(len(r.columns)))
	for _, u := range unusual {
		if u.index < len(rows) && !u.twice {
			rows[u.index].older = rows[u.index].base
		}
	}
	for i, c := range r.columns {
		dst = append(dst, scaleOf(rows, &r.history.data[i], column{ratio: r.ratio, shift: c.shift}))
	}
	return dst
}

func scaleOf(rows []codedRow, cells *uint32, linear column) scale {
	var stillBits, linearBits int
	for i := range rows {
		now, base := cellAt(cells, rows[i].now), cellAt(cells, rows[i].base)
		stillBits += bits.Len32(zigzag(now-base, linear.shift))
		linearBits += bits.Len32(linear.residual(now, base, cellAt(cells, rows[i].older)))
	}
	return scale{int32(stillBits << 8 / len(rows)), int32(linearBits << 8 / len(rows))}
}

// tuningEnd returns where the lane's part of a link's tuning ends.
func (l *Lane) tuningEnd() int { return l.firstCell + len(l.cells) + l.Index + 1 }

// tune folds a measurement into a lane's codes. The cost of a Golomb code is flat around its best order, so an order rises
// readily and falls only when it is clearly too high. That ratchet brings players with like traffic to the same codes, and
// so lets them share rows.
func (l *Link) tune(lane *Lane, measured []scale) {
	const (
		bestBelowMean = 200 // the best order lies about 0.8 bits below the mean length
		rise, fall    = 128, 330
		switchGain    = 40
	)
	stats := &l.lanes[lane.Index]
	if stats.samples = min(stats.samples+1, settledSamples); stats.samples == settledSamples {
		l.tuning[lane.tuningEnd()-1] = 1
	}
	for i, m := range measured {
		s, c := &l.scales[lane.firstCell+i], code(stats.codes[i])
		s.still += (m.still - s.still) / stats.samples
		s.linear += (m.linear - s.linear) / stats.samples
		linear, mean := c&codeLinear, s.still
		if gain := s.still - s.linear; gain > switchGain {
			linear = codeLinear
		} else if gain < -switchGain {
			linear = 0
		}
		if linear != 0 {
			mean = s.linear
		}
		order, best := int32(c.order()), mean-bestBelowMean
		if off := best - order<<8; off > rise || off < -fall {
			order = min(31, max(0, best+rise)>>8)
		}
		stats.codes[i] = byte(code(order) | linear)
	}
}
