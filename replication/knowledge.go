package replication

import (
	"math/bits"
	"slices"

	"github.com/sightline-engine/sightline/internal/bitset"
)

// Which entities a player knows follows from its View and the State alone. A link keeps it, to tell what has changed.

// known fills dst with the slots that hold an entity that the player may know of, in the word of each span.
func (s *State) known(dst, spans []bitset.Span, v *View) {
	dst = dst[:len(spans)]
	knowable(dst, spans, s.forOwner, s.forOthers, v.Owned)
	for gates := s.gates & v.Limited; gates != 0; gates &= gates - 1 {
		g := bits.TrailingZeros16(uint16(gates))
		for i, span := range dst {
			dst[i].Mask &^= s.gated[g].Word(span.Word) &^ v.On[g].Word(span.Word)
		}
	}
}

//go:noinline
func knowable(dst, spans []bitset.Span, forOwner, forOthers, owned bitset.Set) {
	dst = dst[:len(spans)]
	for i := range spans {
		word := spans[i].Word
		known := forOthers.Word(word)
		if mine := owned.Word(word); mine != 0 {
			known = known&^mine | forOwner.Word(word)&mine
		}
		dst[i] = bitset.Span{Word: word, Mask: known}
	}
}

// refresh works out anew which entities the player knows, in the words of some spans. Those that appear or vanish fall
// behind, and so do the known ones in the spans. replaced is all ones if those hold another entity than before.
func (l *Link) refresh(changed []bitset.Span, replaced uint64) {
	s, first := l.state, len(l.touched)
	touched := slices.Grow(l.touched, len(changed))[:first+len(changed)]
	// The list of what is known becomes that of what is touched.
	known := touched[first:]
	s.known(known, changed, l.view)
	for i := 0; l.notes.pins.count > 0 && i < len(known); i++ {
		if k := known[i]; int(k.Word) < len(l.words) {
			l.notes.forgetIntroductions(bitset.Span{Word: k.Word, Mask: l.words[k.Word].born(k.Mask, changed[i].Mask&replaced)})
		}
	}
	l.touched = touched[:first+learn(l.words, l.inStep, known, changed, replaced)]
}

// born returns the entities that are new to the player, given what it now knows and which slots were refilled.
func (w *linkWord) born(known, replaced uint64) uint64 {
	return known & (^w.known | replaced)
}

// learn overwrites known with the entities that fall behind, and returns how many spans those take.
func learn(words []linkWord, inStep bitset.Set, known, changed []bitset.Span, replaced uint64) (n int) {
	changed, inStep = changed[:len(known)], inStep[:len(words)]
	for i, now := range known {
		if int(now.Word) >= len(words) {
			continue
		}
		w := &words[now.Word]
		behind := w.known ^ now.Mask | now.Mask&changed[i].Mask
		w.known, w.unsure = now.Mask, w.unsure|w.born(now.Mask, changed[i].Mask&replaced)|w.known&^now.Mask
		if inStep[now.Word] &^= behind; behind != 0 {
			known[n] = bitset.Span{Word: now.Word, Mask: behind}
			n++
		}
	}
	return n
}
