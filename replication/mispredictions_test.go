package replication

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline/internal/bitio"
)

func TestReportsOfMispredictionsAreChecked(t *testing.T) {
	type Pair struct{ A, B uint8 }
	schema, err := NewSchema(Declarations{Input: reflect.TypeFor[struct{}](), Components: []ComponentDeclaration{{Type: reflect.TypeFor[Pair]()}}})
	require.NoError(t, err)
	report := func(numbers ...uint32) (counts map[string]uint64, refused bool) {
		var w bitio.Writer
		for _, number := range numbers {
			w.Bit(true)
			w.Golomb(number, 3)
			w.Put(7, 8)
		}
		w.Bit(false)
		state := NewState(schema, Session{TickRate: 30, SendEvery: 1})
		l := NewLink(state, new(View), 1, MaxBudget)
		l.state.r.Reset(w.Bytes())
		l.readMispredictions()
		return state.Mispredictions(), l.state.r.Failed()
	}

	counts, refused := report(0, 2, 2)
	assert.False(t, refused)
	assert.Equal(t, map[string]uint64{"": 7, "Pair.B": 7}, counts, "a repeat adds nothing")
	for _, numbers := range [][]uint32{{3}, {1 << 31}, {1, 1, 1, 1, 1}} {
		_, refused = report(numbers...)
		assert.True(t, refused, numbers)
	}
}
