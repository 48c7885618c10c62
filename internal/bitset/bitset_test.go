package bitset

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func members(t *testing.T, list Packed) (all []uint32) {
	var starts []uint32
	for i, s := range slices.Collect(list.All()) {
		require.NotZero(t, s.Mask)
		require.True(t, i == 0 || list.Span(i-1).Word < s.Word)
		starts, all = append(starts, uint32(len(all))), slices.AppendSeq(all, s.All())
	}
	require.Len(t, all, list.Count())
	got := make([]uint32, list.Len()+1)
	require.True(t, slices.Equal(all, list.Members(nil, len(all), nil)))
	require.True(t, slices.Equal(all, list.Members(nil, len(all), got)))
	require.Equal(t, append(starts, uint32(len(all))), got)
	require.True(t, list.Equal(list.Clone()))
	return all
}

func TestOperationsAgreeWithMembership(t *testing.T) {
	const limit = 700
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		random := func() (Set, []Span) {
			var set Set
			var sparse Sparse
			sparse.Grow(limit/64 + 1)
			for range rng.IntN(1 << rng.IntN(10)) {
				i := rng.Uint32N(limit)
				set.Add(i)
				sparse.Or(SpanOf(i))
			}
			spans := sparse.Drain(nil)
			require.Empty(t, sparse.Drain(nil))
			sparse.OrAll(spans)
			require.True(t, slices.Equal(spans, slices.Collect(sparse.DrainTo(NewPacked(len(spans))).All())))
			require.Empty(t, sparse.Drain(nil))
			return set, spans
		}
		where := func(test func(uint32) bool) (all []uint32) {
			for i := range uint32(limit) {
				if test(i) {
					all = append(all, i)
				}
			}
			return all
		}
		a, aSpans := random()
		b, bSpans := random()
		if seed%2 == 0 { // nearly the same as a
			b = slices.Clone(a)
			b.Put(rng.Uint32N(limit), rng.IntN(2) == 0)
			bSpans = b.AppendSpans(nil)
		}
		lo := rng.Uint32N(limit) &^ (63 * rng.Uint32N(2))
		hi := max(lo, (lo+rng.Uint32N(limit))&^(63*rng.Uint32N(2)))
		room := func() Packed { return NewPacked(len(aSpans) + len(bSpans)) }
		first, second := Pack(room(), aSpans), Pack(room(), bSpans)
		both, onlyA := where(func(i uint32) bool { return a.Has(i) && b.Has(i) }), where(func(i uint32) bool { return a.Has(i) && !b.Has(i) })
		between := where(func(i uint32) bool { return a.Has(i) && i >= lo && i < hi })

		require.Equal(t, slices.Equal(aSpans, bSpans), first.Equal(second))
		require.Equal(t, where(a.Has), slices.Collect(a.All()))
		require.Equal(t, Count(aSpans), first.Count())
		require.Equal(t, both, members(t, first.And(room(), b)))
		require.Equal(t, both, members(t, first.AndFew(room(), b)))
		require.Equal(t, onlyA, members(t, first.AndNot(room(), b)))
		require.Equal(t, both != nil, first.Intersects(b))
		require.Equal(t, onlyA == nil, first.In(b))
		require.Equal(t, where(func(i uint32) bool { return a.Has(i) || b.Has(i) }), members(t, first.Or(room(), bSpans)))
		require.Equal(t, between, members(t, first.Clip(room(), lo, hi)))

		in, rest := first.Split(room(), b, nil)
		require.Equal(t, both, members(t, in))
		require.Equal(t, onlyA, members(t, Pack(room(), rest)))
		before, after := first.Cut(lo &^ 63)
		require.Equal(t, where(func(i uint32) bool { return a.Has(i) && i < lo&^63 }), members(t, before))
		require.Equal(t, where(func(i uint32) bool { return a.Has(i) && i >= lo&^63 }), members(t, after))
		var yielded []uint32
		for s := range first.Between(lo, hi) {
			yielded = slices.AppendSeq(yielded, s.All())
		}
		require.True(t, slices.Equal(between, yielded))

		var differences []Difference
		for word, index := uint32(0), int32(0); int(index) < len(aSpans); word++ {
			if a.Word(word) != b.Word(word) {
				differences = append(differences, Difference{a.Word(word), b.Word(word), word, index})
			}
			if a.Word(word) != 0 {
				index++
			}
		}
		require.True(t, slices.Equal(differences, Differences(nil, first, second)))
	}
}
