// Package bitset holds sets of small integers in two forms: dense words, and sorted lists of the words that are not
// empty. The engine keeps what a player may see in the first and what changed in the second, so that intersecting them
// costs in proportion to what changed.
//
// Here and in the packages that use it, a loop that is marked go:noinline is kept apart so that it has the registers to
// itself. Inlined among calls, it runs up to twice as many instructions.
package bitset

import (
	"iter"
	"math/bits"
)

// Set is a dense set. Words past its end read as empty.
type Set []uint64

// Word returns the members from 64*w to 64*w+63.
func (s Set) Word(w uint32) uint64 {
	if int(w) < len(s) {
		return s[w]
	}
	return 0
}

// Has reports whether i is a member.
func (s Set) Has(i uint32) bool { return s.Word(i>>6)>>(i&63)&1 != 0 }

// Grow makes the set at least the given number of words long.
func (s *Set) Grow(words int) {
	if words > len(*s) {
		*s = append(*s, make(Set, words-len(*s))...)
	}
}

// Add makes i a member.
func (s *Set) Add(i uint32) {
	s.Grow(int(i>>6) + 1)
	(*s)[i>>6] |= 1 << (i & 63)
}

// Remove takes i out.
func (s Set) Remove(i uint32) {
	if int(i>>6) < len(s) {
		s[i>>6] &^= 1 << (i & 63)
	}
}

// Put adds or removes i.
func (s *Set) Put(i uint32, member bool) {
	if member {
		s.Add(i)
	} else {
		s.Remove(i)
	}
}

// All yields the members in order.
func (s Set) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for w, mask := range s {
			for ; mask != 0; mask &= mask - 1 {
				if !yield(uint32(w<<6 | bits.TrailingZeros64(mask))) {
					return
				}
			}
		}
	}
}

// AppendSpans appends the words that are not empty.
func (s Set) AppendSpans(dst []Span) []Span {
	for w, mask := range s {
		if mask != 0 {
			dst = append(dst, Span{Word: uint32(w), Mask: mask})
		}
	}
	return dst
}

// Span is one word of a set. Unless stated, a list of spans is sorted by Word and holds no empty Mask.
type Span struct {
	Mask uint64
	Word uint32
}

// SpanOf returns the span that holds i alone.
func SpanOf(i uint32) Span { return Span{Word: i >> 6, Mask: 1 << (i & 63)} }

// First returns the lowest member.
func (s Span) First() uint32 { return s.Word<<6 | uint32(bits.TrailingZeros64(s.Mask)) }

// All yields the members in order.
func (s Span) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for ; s.Mask != 0 && yield(s.First()); s.Mask &= s.Mask - 1 {
		}
	}
}

// Count returns the number of members.
func Count(spans []Span) int {
	n := 0
	for _, s := range spans {
		n += bits.OnesCount64(s.Mask)
	}
	return n
}

// length returns 1, or 0 if the span is empty, without a branch.
func (s Span) length() int { return int((s.Mask | -s.Mask) >> 63) }

// between returns the members from lo up to hi, of a span whose word has some of those numbers.
func (s Span) between(lo, hi uint32) Span {
	if s.Word == lo>>6 {
		s.Mask &^= 1<<(lo&63) - 1
	}
	if s.Word == hi>>6 {
		s.Mask &= 1<<(hi&63) - 1
	}
	return s
}
