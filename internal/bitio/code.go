package bitio

import "math/bits"

// Code is a few bits that have yet to be written. Joining short codes in registers and writing them at once is quicker
// than writing each.
type Code struct {
	Bits uint64
	Len  uint
}

// MaxCode is the most bits that one write takes.
const MaxCode = 56

// Then returns c followed by next. Together they must fit in 64 bits.
func (c Code) Then(next Code) Code { return Code{c.Bits | next.Bits<<(c.Len&63), c.Len + next.Len} }

// Golomb returns v in the exponential Golomb code of order k: k+1 bits below 2^k, and two more for each doubling. Its
// Bits are wrong if its Len is over 64.
func Golomb(v uint32, k uint) Code {
	x := uint64(v) + 1<<(k&31)
	top := uint(bits.Len64(x|1) - 1)
	return Code{(2*(x^1<<(top&63)) + 1) << ((top - k) & 63), 2*top + 1 - k}
}

// Sized returns v as its length in five bits and then its bits below the highest, for values whose scale is unknown.
func Sized(v uint32) Code {
	n := uint(bits.Len32(v))
	if n >= 31 {
		return Code{31 | uint64(v)<<5, 37}
	}
	low := max(n, 1) - 1
	return Code{uint64(n) | uint64(v&(1<<(low&31)-1))<<5, 5 + low}
}

// Row is a Code in one word: its bits above its length. Or, where the low byte is longRow, it names a longer run of bits in a
// Writer by its start and length.
type Row uint64

const longRow = MaxCode + 1

// Row packs a code of 1 to MaxCode bits.
func (c Code) Row() Row { return Row(c.Bits<<8 | uint64(c.Len)) }

// Code is the reverse of Code.Row.
func (r Row) Code() Code { return Code{uint64(r >> 8), uint(uint8(r))} }

// GolombTable holds the Row of each small value's code of one order, which is quicker to look up than to work out.
type GolombTable [512]uint32

var golombTables = func() (tables [8]GolombTable) {
	for k := range tables {
		for v := range tables[k] {
			tables[k][v] = uint32(Golomb(uint32(v), uint(k)).Row())
		}
	}
	return tables
}()

// TableOf returns the table of order k and its length, which is 0 for an order that is meant for large values.
func TableOf(k uint) (table *GolombTable, length uint32) {
	if k < uint(len(golombTables)) {
		return &golombTables[k], uint32(len(table))
	}
	return &golombTables[0], 0
}

// Code returns the code of v, which must be below the table's length.
func (t *GolombTable) Code(v uint32) Code { return Row(t[v%uint32(len(t))]).Code() }
