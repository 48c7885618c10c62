package bitset

import "math/bits"

// Sparse is a dense set that knows which of its words are in use, so that listing or emptying it does not cost in
// proportion to its range.
type Sparse struct {
	Set
	used Set
}

// Grow makes room for members in the given number of words.
func (p *Sparse) Grow(words int) {
	if words > len(p.Set) {
		p.grow(words)
	}
}

//go:noinline
func (p *Sparse) grow(words int) {
	p.Set.Grow(words)
	p.used.Grow((words + 63) / 64)
}

// Or adds the members of s, which there must be room for.
func (p *Sparse) Or(s Span) {
	p.Set[s.Word] |= s.Mask
	p.used[s.Word>>6] |= 1 << (s.Word & 63)
}

// OrAll is Or for a list in any order.
//
//go:noinline
func (p *Sparse) OrAll(spans []Span) {
	sparse := *p
	for _, s := range spans {
		sparse.Or(s)
	}
}

// DrainTo is Drain into the start of dst, which must have room for every word that Or was given.
func (p *Sparse) DrainTo(dst Packed) Packed {
	set, n := p.Set, 0
	for i, used := range p.used {
		if n+bits.OnesCount64(used) > dst.n {
			panic(outOfRange)
		}
		for p.used[i] = 0; used != 0; used &= used - 1 {
			w := uint32(i<<6 | bits.TrailingZeros64(used))
			s := Span{set[w], w}
			dst.put(n, s)
			set[w], n = 0, n+s.length()
		}
	}
	return dst.Head(n)
}

// Drain appends the members to dst and empties the set.
func (p *Sparse) Drain(dst []Span) []Span {
	set := p.Set
	for i, used := range p.used {
		for p.used[i] = 0; used != 0; used &= used - 1 {
			if w := uint32(i<<6 | bits.TrailingZeros64(used)); set[w] != 0 {
				dst = append(dst, Span{Word: w, Mask: set[w]})
				set[w] = 0
			}
		}
	}
	return dst
}
