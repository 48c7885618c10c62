package replication

import "slices"

// lengthen makes *s at least n long. New elements are zero.
func lengthen[T any](s *[]T, n int) {
	if n > len(*s) {
		*s = append(*s, make([]T, n-len(*s))...)
	}
}

// reused returns n elements with any contents, in the storage of s if they fit.
func reused[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// roomy returns s, which is one of a ring of lists, with room for n more. It grows far, though not past most, as otherwise
// each list of the ring would grow in its turn to every new high.
func roomy[T any](s []T, n, most int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)+n, min(most, 2*(len(s)+n)+32))), s...)
}
