package bitset

import (
	"iter"
	"math/bits"
	"slices"
	"unsafe"
)

// Packed is a list of spans in ten bytes each rather than sixteen, for members below 2^22. It holds two pointers and one
// length, rather than two slices, so that it is passed in registers.
//
// A method that takes a dst writes its result to the start of dst, which must be long enough, and returns that part.
type Packed struct {
	words *uint16
	masks *uint64
	n     int
}

// NewPacked returns a list of n empty spans.
func NewPacked(n int) Packed {
	return Packed{unsafe.SliceData(make([]uint16, n)), unsafe.SliceData(make([]uint64, n)), n}
}

// Len returns the number of spans.
func (p Packed) Len() int { return p.n }

// Span returns the span at an index.
func (p Packed) Span(i int) Span {
	if uint(i) >= uint(p.n) {
		panic(outOfRange)
	}
	return p.at(i)
}

const outOfRange = "bitset: index out of range"

// at and put leave the bounds to their callers, which check once for a whole loop.
func (p Packed) at(i int) Span {
	return Span{*(*uint64)(unsafe.Add(unsafe.Pointer(p.masks), 8*i)), uint32(*(*uint16)(unsafe.Add(unsafe.Pointer(p.words), 2*i)))}
}

func (p Packed) put(i int, s Span) {
	*(*uint64)(unsafe.Add(unsafe.Pointer(p.masks), 8*i)), *(*uint16)(unsafe.Add(unsafe.Pointer(p.words), 2*i)) = s.Mask, uint16(s.Word)
}

// Head returns the first n spans.
func (p Packed) Head(n int) Packed {
	if uint(n) > uint(p.n) {
		panic(outOfRange)
	}
	return Packed{p.words, p.masks, n}
}

// Tail returns all but the first n spans.
func (p Packed) Tail(n int) Packed {
	if uint(n) >= uint(p.n) {
		return Packed{}
	}
	return Packed{(*uint16)(unsafe.Add(unsafe.Pointer(p.words), 2*n)), (*uint64)(unsafe.Add(unsafe.Pointer(p.masks), 8*n)), p.n - n}
}

// Pack copies spans to dst.
func Pack(dst Packed, spans []Span) Packed {
	dst = dst.Head(len(spans))
	for i, s := range spans {
		dst.put(i, s)
	}
	return dst
}

// Clone returns a copy in memory of its own.
func (p Packed) Clone() Packed {
	return Packed{unsafe.SliceData(slices.Clone(unsafe.Slice(p.words, p.n))), unsafe.SliceData(slices.Clone(unsafe.Slice(p.masks, p.n))), p.n}
}

// All yields the spans in order.
func (p Packed) All() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := 0; i < p.n && yield(p.at(i)); i++ {
		}
	}
}

// Count returns the number of members.
//
//go:noinline
func (p Packed) Count() (n int) {
	for i := range p.n {
		n += bits.OnesCount64(p.at(i).Mask)
	}
	return n
}

// Equal reports whether two lists are the same.
func (p Packed) Equal(q Packed) bool { return p == q || p.n == q.n && p.sameSpans(q) }

func (p Packed) sameSpans(q Packed) bool {
	return memory(p.masks, p.n) == memory(q.masks, q.n) && memory(p.words, p.n) == memory(q.words, q.n)
}

// memory lets lists be compared many bytes at a time.
func memory[T uint16 | uint64](first *T, n int) string {
	return unsafe.String((*byte)(unsafe.Pointer(first)), n*int(unsafe.Sizeof(*first)))
}

// In reports whether every member is in set.
//
//go:noinline
func (p Packed) In(set Set) bool {
	var outside uint64
	for i := range p.n {
		s := p.at(i)
		outside |= s.Mask &^ set.Word(s.Word)
	}
	return outside == 0
}

// And returns the members that are in set. dst may be p.
func (p Packed) And(dst Packed, set Set) Packed { return p.filter(dst, set, 0) }

// AndNot returns the members that are not in set. dst may be p.
func (p Packed) AndNot(dst Packed, set Set) Packed { return p.filter(dst, set, ^uint64(0)) }

func (p Packed) filter(dst Packed, set Set, invert uint64) Packed {
	dst, n := dst.Head(p.n), 0
	for i := range p.n {
		s := p.at(i)
		s.Mask &= set.Word(s.Word) ^ invert
		dst.put(n, s)
		n += s.length() // whether a word survives is a coin toss, so do not branch on it
	}
	return dst.Head(n)
}

// AndFew is And, but quicker where nearly every span comes to nothing.
func (p Packed) AndFew(dst Packed, set Set) Packed {
	dst, n := dst.Head(p.n), 0
	for i := range p.n {
		if s := p.at(i); s.Mask&set.Word(s.Word) != 0 {
			dst.put(n, Span{s.Mask & set[s.Word], s.Word})
			n++
		}
	}
	return dst.Head(n)
}

// Split is And, and appends the other members to rest. They should be few.
func (p Packed) Split(dst Packed, set Set, rest []Span) (Packed, []Span) {
	rest = slices.Grow(rest, p.n+1)
	in, others := p.split(dst.Head(p.n), set, &rest[:len(rest)+1][len(rest)])
	return dst.Head(in), rest[:len(rest)+others]
}

// split takes rest as a pointer to room for p.n spans, as a slice would not leave it enough registers.
//
//go:noinline
func (p Packed) split(dst Packed, set Set, rest *Span) (in, others int) {
	for i := range p.n {
		s := p.at(i)
		if outside := s.Mask &^ set.Word(s.Word); outside != 0 {
			*(*Span)(unsafe.Add(unsafe.Pointer(rest), uintptr(others)*unsafe.Sizeof(s))) = Span{outside, s.Word}
			if others, s.Mask = others+1, s.Mask^outside; s.Mask == 0 {
				continue
			}
		}
		dst.put(in, s)
		in++
	}
	return in, others
}

// Or returns the members of p and of spans. dst must not overlap p.
func (p Packed) Or(dst Packed, spans []Span) Packed {
	dst, n, i := dst.Head(p.n+len(spans)), 0, 0
	for _, s := range spans {
		for ; i < p.n && p.at(i).Word < s.Word; i, n = i+1, n+1 {
			dst.put(n, p.at(i))
		}
		if i < p.n && p.at(i).Word == s.Word {
			s.Mask |= p.at(i).Mask
			i++
		}
		dst.put(n, s)
		n++
	}
	for ; i < p.n; i, n = i+1, n+1 {
		dst.put(n, p.at(i))
	}
	return dst.Head(n)
}

// Words returns the spans whose words hold the numbers from lo up to but not including hi.
func (p Packed) Words(lo, hi uint32) Packed {
	if p.n == 0 || lo>>6 <= p.at(0).Word && p.at(p.n-1).Word < (hi+63)>>6 {
		return p
	}
	return p.Head(p.search((hi + 63) >> 6)).Tail(p.search(lo >> 6))
}

// Cut returns the spans before a multiple of 64, and the rest.
func (p Packed) Cut(at uint32) (before, rest Packed) {
	switch {
	case p.n == 0 || p.at(0).Word >= at>>6:
		return Packed{}, p
	case p.at(p.n-1).Word < at>>6:
		return p, Packed{}
	}
	n := p.search(at >> 6)
	return p.Head(n), p.Tail(n)
}

// search returns the index of the first span at or after word.
func (p Packed) search(word uint32) int {
	lo, hi := 0, p.n
	for lo < hi {
		if mid := int(uint(lo+hi) / 2); p.at(mid).Word < word {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// Between yields the members from lo up to but not including hi. The first span and the last may be empty.
func (p Packed) Between(lo, hi uint32) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		p := p.Words(lo, hi)
		for i := 0; i < p.n && yield(p.at(i).between(lo, hi)); i++ {
		}
	}
}

// Clip returns the members from lo up to but not including hi. dst must have room for p.Words(lo, hi).
func (p Packed) Clip(dst Packed, lo, hi uint32) Packed {
	p = p.Words(lo, hi)
	dst, n := dst.Head(p.n), 0
	for i := range p.n {
		s := p.at(i).between(lo, hi)
		dst.put(n, s)
		n += s.length()
	}
	return dst.Head(n)
}

// Intersects reports whether any member is in set.
func (p Packed) Intersects(set Set) bool {
	for i := range p.n {
		if s := p.at(i); s.Mask&set.Word(s.Word) != 0 {
			return true
		}
	}
	return false
}

// AddTo adds the members to set, which must have room for them.
//
//go:noinline
func (p Packed) AddTo(set Set) {
	for i := range p.n {
		s := p.at(i)
		set[s.Word] |= s.Mask
	}
}

// WithMasks returns the list with a copy of its masks, made in *scratch, for the caller to change.
func (p Packed) WithMasks(scratch *[]uint64) Packed {
	*scratch = append((*scratch)[:0], unsafe.Slice(p.masks, p.n)...)
	return Packed{p.words, unsafe.SliceData(*scratch), p.n}
}
