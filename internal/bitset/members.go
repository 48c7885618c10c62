package bitset

import (
	"math/bits"
	"slices"
	"unsafe"
)

// Members returns the members in the storage of dst, given how many there are at most. Unless starts is nil, it is told
// how many come before each span, and then how many there are.
func (p Packed) Members(dst []uint32, most int, starts []uint32) []uint32 {
	dst = slices.Grow(dst[:0], most+4)[:most+4]
	if starts == nil {
		return dst[:p.scattered(dst)]
	}
	n := p.tally(starts[:p.n+1])
	p.clustered(&dst[:n+4][0], starts[:p.n+1])
	return dst[:n]
}

// scattered suits spans of one or two members.
func (p Packed) scattered(dst []uint32) (n int) {
	for i := range p.n {
		for s := p.at(i); s.Mask != 0; n++ {
			two := dst[n : n+2]
			n += Span{Mask: s.Mask & (s.Mask - 1)}.length()
			s = s.takeTwo(&two[0], &two[1])
		}
	}
	return n
}

//go:noinline
func (p Packed) tally(starts []uint32) (n uint32) {
	for i := range len(starts) - 1 {
		starts[i] = n
		n += uint32(bits.OnesCount64(p.at(i).Mask))
	}
	starts[len(starts)-1] = n
	return n
}

// clustered writes four at a time, needed or not, as a loop that ends after an unforeseeable number of turns would cost
// more. So it may overrun the last of starts by as many.
//
//go:noinline
func (p Packed) clustered(dst *uint32, starts []uint32) {
	for i := range len(starts) - 1 {
		for s, four := p.at(i), (*[4]uint32)(unsafe.Add(unsafe.Pointer(dst), 4*starts[i])); ; four = (*[4]uint32)(unsafe.Add(unsafe.Pointer(four), 16)) {
			if s = s.takeTwo(&four[0], &four[1]).takeTwo(&four[2], &four[3]); s.Mask == 0 {
				break
			}
		}
	}
}

// takeTwo writes the lowest two members, or anything for those that are lacking, and returns the span of the rest.
func (s Span) takeTwo(first, second *uint32) Span {
	rest := s.Mask & (s.Mask - 1)
	*first, *second = s.Word<<6|lowest(s.Mask), s.Word<<6|lowest(rest)
	return Span{rest & (rest - 1), s.Word}
}

func lowest(mask uint64) uint32 { return uint32(bits.TrailingZeros64(mask | 1<<63)) }
