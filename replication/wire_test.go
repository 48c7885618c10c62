package replication_test

import (
	"math/bits"
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline/replication"
)

// wire spells a packet in the codes of docs/wire.md, one bit at a time, and shares no code with the engine. If this test
// has to change, so does that page.
type wire struct {
	bytes []byte
	n     int
}

func (w *wire) u(width int, v uint64) *wire {
	for i := range width {
		if w.n%8 == 0 {
			w.bytes = append(w.bytes, 0)
		}
		w.bytes[w.n/8] |= byte(v>>i&1) << (w.n % 8)
		w.n++
	}
	return w
}

func (w *wire) bit(values ...uint64) *wire {
	for _, v := range values {
		w.u(1, v)
	}
	return w
}

func (w *wire) g(k int, v uint64) *wire {
	x := v + 1<<k
	n := bits.Len64(x) - 1
	return w.u(n-k, 0).bit(1).u(n, x)
}

func (w *wire) sized(v uint64) *wire { return w.u(5, uint64(bits.Len64(v))).u(bits.Len64(v)-1, v) }

// padded adds padding and then whole bytes.
func (w *wire) padded(bytes ...byte) *wire {
	w.bytes = append(w.bytes, bytes...)
	w.n = 8 * len(w.bytes)
	return w
}

func (w *wire) oneSlot(slot uint64) *wire { return w.g(0, 1).g(8, slot) }
func (w *wire) noSlots() *wire            { return w.g(0, 0) }

func kind(k uint64) *wire { return new(wire).u(3, k) }

type (
	owner struct{ Player uint8 }
	spot  struct{ X int16 }
	ping  struct{ N uint8 }
)

type ignore struct{}

func (ignore) Put(uint32, []uint32)   {}
func (ignore) BeforeTick(uint32, int) {}

func TestAnExchangeIsAsTheManualSays(t *testing.T) {
	schema, err := replication.NewSchema(replication.Declarations{
		Game: "wire", Input: reflect.TypeFor[struct{ Go bool }](),
		Components: []replication.ComponentDeclaration{{Type: reflect.TypeFor[owner]()}, {Type: reflect.TypeFor[spot]()}},
		RPCs:       []replication.RPCDeclaration{{Type: reflect.TypeFor[ping](), Flags: replication.SendToAll}},
		Requests:   []replication.RequestDeclaration{{Type: reflect.TypeFor[ping](), Reply: reflect.TypeFor[ping]()}},
	})
	require.NoError(t, err)
	state := replication.NewState(schema, replication.Session{TickRate: 30, SendEvery: 1, Seed: 99})
	link, encoder := replication.NewLink(state, &replication.View{}, 4, 1000), replication.NewEncoder(state)
	replica, id := replication.NewReplica(schema), replication.NetID{Slot: 5, Generation: 2}
	both := replication.ComponentSet{3}
	species := state.NewSpecies(both, both, replication.Audience{})

	down := func(x int16, call *replication.Call, want *wire) {
		t.Helper()
		state.Begin(state.Tick()+1, 0, 0)
		state.Place(id, species)
		state.Capture(new(replication.Coder), schema.Lanes[1], []uint32{id.Slot}, []replication.Row{{Value: unsafe.Pointer(&spot{x})}})
		state.Seal()
		encoder.Reset()
		if link.Observe(encoder); call != nil {
			link.Call(encoder, call)
		}
		link.Compose(encoder)
		require.Equal(t, 1, encoder.Len())
		require.Equal(t, want.bytes, encoder.Packet(0))
		require.NoError(t, replica.Receive(want.bytes, ignore{}))
	}
	up := func(inputs [][]uint32, want *wire) {
		t.Helper()
		require.Equal(t, want.bytes, replica.Packet(inputs, 9))
		require.NoError(t, link.Receive(want.bytes, ignore{}))
	}
	// deltas starts the only packet of a frame whose baseline is the tick before.
	deltas := func(tick uint64) *wire { return kind(0).bit(1, 0).bit(1).u(16, tick).g(2, 0) }
	// play starts a client's packet that acknowledges one whole frame, which has the same number.
	play := func(tick uint64) *wire { return kind(0).u(16, tick).g(2, 1).u(16, tick).bit(1) }

	down(10, nil, kind(1).bit(1, 0).padded(1).u(64, schema.Hash).u(8, 4).u(8, 30).u(8, 1).u(32, 99). // a welcome
														bit(0).u(32, 1).g(0, 0).u(8, 0).bit(0).g(1, 0).  // tick, packet, echo, no requests, no sections
														oneSlot(5).bit(0).g(0, 0).u(5, 31).bit(0, 1, 1). // a record with a new shape
														g(0, 2).bit(0).bit(1).sized(20))                 // its generation, owner and X
	up([][]uint32{{1, 64}}, play(1).g(1, 1).u(16, 9).bit(1).bit(1, 1).bit(1).sized(128).bit(0, 0))

	down(13, nil, deltas(2).bit(0).g(0, 0).u(8, 1).bit(0).
		g(1, 2).bit(0).g(0, 0).oneSlot(5).bit(1).sized(6). // a section of lane 1 with a sporadic entity
		g(1, 0).noSlots())
	up(nil, play(2).g(1, 0).bit(0, 0))

	down(12, &replication.Call{RPC: schema.RPCs[0], Target: id, Args: []byte{7}}, deltas(3).bit(1).g(0, 0).g(0, 0).u(8, 2).bit(0).
		g(1, 2).bit(0).g(0, 1).g(0, 0).g(4, 0).noSlots().bit(0).g(0, 1).              // now it streams
		g(1, 0).noSlots().padded().bit(0).u(15, 6).u(24, 0).padded(5, 0, 0, 5, 2, 7)) // the call
	_, err = replica.Ask(schema.Requests[0], id, []byte{8})
	require.NoError(t, err)
	up(nil, play(3).g(1, 0).bit(0).bit(1).u(24, 0).padded(5, 0, 1, 5, 2, 8))

	species = nil
	link.Reply(1, []byte{9})
	down(12, nil, deltas(4).bit(1).g(0, 0).g(0, 0).u(8, 3).bit(1).u(24, 6).g(1, 0).
		oneSlot(5).bit(1).bit(1, 0, 0).                       // a removal
		padded().bit(0).u(15, 4).u(24, 6).padded(3, 2, 1, 9)) // the reply

	require.Equal(t, kind(2).bytes, replication.Leave())
	require.Equal(t, kind(4).padded('n', 'o').bytes, replication.Goodbye("no"))
}
