package replication

import "github.com/sightline-engine/sightline/internal/bitio"

// How one cell is coded. All of it is integer arithmetic modulo the cell's width, so every platform agrees.

func (c cell) mask() uint32 { return ^uint32(0) >> c.shift() }

// shift moves the cell's top bit to bit 31.
func (c cell) shift() uint { return uint(32-c.width) & 31 }

// zigzag maps a difference to 0, 1, 2... by its size, taking the short way round the cell's range.
func zigzag(difference uint32, shift uint) uint32 {
	d := int32(difference<<(shift&31)) >> (shift & 31)
	return uint32(d<<1 ^ d>>31)
}

func unzigzag(z uint32) uint32 { return z>>1 ^ -(z & 1) }

// ratioBits is the precision of the ratio in extrapolate.
const ratioBits = 8

// extrapolate continues the line through older and base, by ratio times the distance between them.
func extrapolate(base, older uint32, ratio int64, shift uint) uint32 {
	velocity := int32((base-older)<<(shift&31)) >> (shift & 31)
	return base + uint32((int64(velocity)*ratio+1<<(ratioBits-1))>>ratioBits)
}

// fold maps a small cell's value to a number that is small if the value is near zero.
func (c cell) fold(v uint32) uint32 {
	if c.signed {
		return zigzag(v, c.shift())
	}
	return v
}

func (c cell) unfold(v uint32) uint32 {
	if c.signed {
		return unzigzag(v)
	}
	return v
}

// fixed returns v as a code of n bits.
func fixed(v uint32, n uint) bitio.Code { return bitio.Code{Bits: uint64(v), Len: n} }

// narrowWidth is the width up to which a new value is as short as a difference of unknown size.
const narrowWidth = 10

// putCells writes out, and then values for a reader that has others, in a bit for each that is the same. The rest go whole,
// as an absolute, unless they are a change: the others are then earlier values, with no guess at how far they have moved.
func putCells(w *bitio.Writer, out bitio.Code, cells []cell, values, others []uint32, change bool) {
	if values, others = values[:len(cells)], others[:len(cells)]; len(cells) == 0 {
		w.Write(out)
	}
	for i := 0; i < len(cells); out = (bitio.Code{}) {
		out, i = joinCells(out, cells, &values[0], &others[0], change, i)
		w.Write(out)
	}
}

// joinCells adds to out as many cells as fit, from an index on, and returns the index of the next.
func joinCells(out bitio.Code, cells []cell, values, others *uint32, change bool, i int) (joined bitio.Code, next int) {
	for ; uint(i) < uint(len(cells)); i++ {
		v, other := cellAt(values, uint32(i)), cellAt(others, uint32(i))
		if v == other && out.Len < bitio.MaxCode {
			out.Len++
			continue
		}
		c := &cells[i]
		code := fixed(v, uint(c.width))
		if change && c.width > narrowWidth {
			code = bitio.Sized(zigzag(v-other, c.shift()))
		} else if c.small {
			code = bitio.Sized(c.fold(v))
		}
		if out.Len+code.Len >= bitio.MaxCode {
			break
		}
		out = out.Then(fixed(1, 1).Then(code))
	}
	return out, i
}

// getCells is the reverse of putCells. values may be others.
func getCells(r *bitio.Reader, cells []cell, values, others []uint32, change bool) {
	values, others = values[:len(cells)], others[:len(cells)]
	for i := range cells {
		c, word := &cells[i], r.Peek()
		v, length := others[i], uint(0)
		if word&1 != 0 {
			number, sized := bitio.Unsized(word >> 1)
			switch {
			case change && c.width > narrowWidth:
				v, length = v+unzigzag(number), sized
			case c.small:
				v, length = c.unfold(number), sized
			default:
				v, length = uint32(word>>1), uint(c.width)
			}
			v &= c.mask()
		}
		values[i] = v
		r.Skip(1 + length)
	}
}
