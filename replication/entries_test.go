package replication

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEntriesSortAsTheirBytesDo(t *testing.T) {
	luck := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var data []byte
		var want, got []string
		entries := make([]mapEntry, luck.IntN(500))
		shared, letters := strings.Repeat("\xff", luck.IntN(40)), 1+luck.IntN(1<<luck.IntN(9))
		for i := range entries {
			start := len(data)
			data = append(data, shared...)
			for range luck.IntN(6) {
				data = append(data, byte(luck.IntN(letters)))
			}
			entries[i], want = newMapEntry(data, start), append(want, string(data[start:]))
		}
		sortEntries(data, entries, make([]mapEntry, len(entries)), 0)
		for _, e := range entries {
			got = append(got, string(data[e.start:e.end]))
		}
		slices.Sort(want)
		require.Equal(t, want, got)
	}
}
