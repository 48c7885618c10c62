package bitset

import "slices"

// Difference is a word in which two lists differ.
type Difference struct {
	First, Second uint64
	Word          uint32
	// Index is the word's place in the first list, or that of the next word if it is not there.
	Index int32
}

// Differences returns, in the storage of dst, where two lists differ up to the last word of the first.
func Differences(dst []Difference, first, second Packed) []Difference {
	dst = slices.Grow(dst[:0], first.n+second.n)[:first.n+second.n]
	return dst[:differences(dst, first, second)]
}

func differences(dst []Difference, first, second Packed) (n int) {
	for i, j := 0, 0; i < first.n; n++ {
		for end := min(first.n, i+second.n-j); i < end && first.at(i) == second.at(j); {
			i, j = i+1, j+1
		}
		if i == first.n {
			break
		}
		a, b := first.at(i), Span{Word: 1 << 16}
		if j < second.n {
			b = second.at(j)
		}
		// Which list is ahead is a coin toss, so these are masks rather than branches.
		inFirst, inSecond := ^int64(int32(b.Word-a.Word))>>63, ^int64(int32(a.Word-b.Word))>>63
		d := &dst[n]
		d.First, d.Second, d.Word, d.Index = a.Mask&uint64(inFirst), b.Mask&uint64(inSecond), min(a.Word, b.Word), int32(i)
		i, j = i-int(inFirst), j-int(inSecond)
	}
	return n
}
