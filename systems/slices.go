package systems

// at returns an element of a table indexed by entity, or zero past its end.
func at[T any](table []T, index uint32) (value T) {
	if int(index) < len(table) {
		return table[index]
	}
	return value
}

// reach returns an element of a table indexed by entity, growing it if need be.
func reach[T any](table *[]T, index uint32) *T {
	if short := int(index) + 1 - len(*table); short > 0 {
		*table = append(*table, make([]T, short)...)
	}
	return &(*table)[index]
}

// resized returns s with length n. New elements are zero.
func resized[T any](s []T, n int) []T {
	if n <= len(s) {
		return s[:n]
	}
	return append(s, make([]T, n-len(s))...)
}

// emptied returns an empty list in the storage of s, unless a burst has left that far longer than needed.
func emptied[T any](s []T) []T {
	if cap(s) > 16*len(s)+2048 {
		return nil
	}
	return s[:0]
}
