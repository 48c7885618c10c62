package replication

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// mapEntry is where the bytes of one key and its value lie.
type mapEntry struct {
	// prefix holds the first eight, highest first, and zeros if there are fewer.
	prefix     uint64
	start, end uint32
}

func newMapEntry(data []byte, start int) mapEntry {
	var first [8]byte
	copy(first[:], data[start:])
	return mapEntry{binary.BigEndian.Uint64(first[:]), uint32(start), uint32(len(data))}
}

// sortEntries orders entries by their bytes in data, the first depth of which they all share. Every map is sorted in
// every tick, so it deals them out by one byte at a time, which takes a fraction of the time of comparing them. spare is
// as long as entries.
func sortEntries(data []byte, entries, spare []mapEntry, depth uint32) {
	const few, deepest = 24, 32
	compare := func(a, b mapEntry) int { return bytes.Compare(data[a.start:a.end], data[b.start:b.end]) }
	switch {
	case len(entries) <= few:
		for i := 1; i < len(entries); i++ {
			e, j := entries[i], i
			for ; j > 0 && (e.prefix < entries[j-1].prefix || e.prefix == entries[j-1].prefix && compare(e, entries[j-1]) < 0); j-- {
				entries[j] = entries[j-1]
			}
			entries[j] = e
		}
		return
	case depth == deepest:
		slices.SortFunc(entries, compare)
		return
	}
	// An entry that has ended goes with those that go on with a zero. A comparison tells them apart in the end.
	pileOf := func(e mapEntry) uint8 {
		if depth < 8 {
			return uint8(e.prefix >> (56 - 8*depth))
		}
		if e.start+depth >= e.end {
			return 0
		}
		return data[e.start+depth]
	}
	var next [256]uint32
	for _, e := range entries {
		next[pileOf(e)]++
	}
	var start uint32
	for pile, size := range &next {
		next[pile], start = start, start+size
	}
	for _, e := range entries {
		pile := pileOf(e)
		spare[next[pile]] = e
		next[pile]++
	}
	copy(entries, spare)
	var from uint32
	for _, to := range &next {
		if to-from > 1 {
			sortEntries(data, entries[from:to], spare[from:to], depth+1)
		}
		from = to
	}
}
