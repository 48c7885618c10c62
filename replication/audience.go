package replication

import (
	"math/bits"
	"strconv"

	"github.com/sightline-engine/sightline/components"
	"github.com/sightline-engine/sightline/internal/bitset"
)

// Flags say who receives a component or an RPC, and where an RPC runs. The root package documents each.
type Flags uint16

// The flags.
const (
	SyncGroup1 Flags = 1 << iota
	SyncGroup2
	SyncGroup3
	SyncGroup4
	SyncGroup5
	OnlyForOwner
	OnlyForOtherPlayers
	SendToOwner
	SendToOther
	ExecuteOnServer
	ExecuteOnPrediction

	AllSyncGroups = SyncGroup1 | SyncGroup2 | SyncGroup3 | SyncGroup4 | SyncGroup5
	SendToAll     = SendToOwner | SendToOther
)

const groupCount = components.SyncGroups

// Audience is a test of a player's Relation to an entity. The zero value is everyone.
type Audience struct {
	// Groups must all be on.
	Groups Flags
	// OwnerOnly and OthersOnly together admit nobody.
	OwnerOnly, OthersOnly bool
}

// AudienceOf reads the groups, OnlyForOwner and OnlyForOtherPlayers out of flags.
func AudienceOf(flags Flags) Audience {
	return Audience{flags & AllSyncGroups, flags&OnlyForOwner != 0, flags&OnlyForOtherPlayers != 0}
}

// And returns the players that are in both audiences.
func (a Audience) And(b Audience) Audience {
	return Audience{a.Groups | b.Groups, a.OwnerOnly || b.OwnerOnly, a.OthersOnly || b.OthersOnly}
}

// under returns the audience without the groups that are on everywhere, given those that are not.
func (a Audience) under(limited Flags) Audience {
	if a.OwnerOnly {
		limited = 0
	}
	return Audience{a.Groups & limited, a.OwnerOnly, a.OthersOnly}
}

// Admits reports whether a player in relation r is in the audience.
func (a Audience) Admits(r Relation) bool {
	if r.Owned() {
		return !a.OthersOnly
	}
	return !a.OwnerOnly && a.Groups&^r.Groups() == 0
}

// String returns the audience as a tag would spell it, or "everyone".
func (a Audience) String() string {
	text := ""
	if a.OwnerOnly {
		text += ",owner"
	}
	if a.OthersOnly {
		text += ",others"
	}
	for g := range groupCount {
		if a.Groups>>g&1 != 0 {
			text += ",group=" + strconv.Itoa(g+1)
		}
	}
	if text == "" {
		return "everyone"
	}
	return text[1:]
}

// Relation is how one player stands to one entity: which groups are on, and whether it is the owner.
type Relation uint8

// Owning is the relation of an owner, who has every group.
const Owning = Relation(AllSyncGroups | OnlyForOwner)

const relationBits = groupCount + 1

// Groups returns the groups that are on.
func (r Relation) Groups() Flags { return Flags(r) & AllSyncGroups }

// Owned reports whether the player owns the entity.
func (r Relation) Owned() bool { return Flags(r)&OnlyForOwner != 0 }

// View is one player's Relation to every entity, as the visibility system decided it for this tick.
type View struct {
	// Owned holds the slots that the player owns.
	Owned bitset.Set
	// Limited names the groups that are on only for the slots in On. The others are on everywhere.
	Limited Flags
	// Granted names those of them that are off by default. Where one is on, the entity matters to the player.
	Granted Flags
	// On holds, for each limited group, the slots where it is on, the owned ones included.
	On [groupCount]bitset.Set
	// Flips holds the slots whose Relation changed in this tick, in any order.
	Flips []bitset.Span
	// Disowned holds those of them that the player has stopped owning.
	Disowned []bitset.Span
}

// Relation returns how the player stands to the entity in slot.
func (v *View) Relation(slot uint32) Relation {
	if v.Owned.Has(slot) {
		return Owning
	}
	groups := AllSyncGroups &^ v.Limited
	for limited := v.Limited; limited != 0; limited &= limited - 1 {
		groups |= limited & -limited & -Flags(v.On[bits.TrailingZeros16(uint16(limited))].Word(slot>>6)>>(slot&63)&1)
	}
	return Relation(groups)
}

// relate is Relation for a list of slots. It puts each one's above relationShift.
func (v *View) relate(slots []uint32, anyOwned bool) {
	everywhere := uint32(AllSyncGroups&^v.Limited) << relationShift
	if anyOwned || v.Limited == 0 {
		markMembers(slots, v.Owned, uint32(Owning)<<relationShift, everywhere)
	}
	for limited := v.Limited; limited != 0; limited &= limited - 1 {
		markMembers(slots, v.On[bits.TrailingZeros16(uint16(limited))], uint32(limited&-limited)<<relationShift, everywhere)
	}
}

// markMembers sets some bits in the entries whose slots are in a set, and others in all.
//
//go:noinline
func markMembers(list []uint32, set bitset.Set, ifMember, always uint32) {
	for i, entry := range list {
		marked := entry | always
		if set.Word(entry&slotMask>>6)&(1<<(entry&63)) != 0 {
			marked |= ifMember
		}
		list[i] = marked
	}
}

// admitted returns those of a list for which the player is in the audience: list itself, or a list in dst, which must be
// as long. few says that nearly all are expected to go.
func (v *View) admitted(dst, list bitset.Packed, a Audience, few bool) bitset.Packed {
	if a.OthersOnly {
		list = list.AndNot(dst, v.Owned)
	}
	if a.OwnerOnly {
		return list.AndFew(dst, v.Owned)
	}
	for groups := a.Groups & v.Limited; groups != 0; groups &= groups - 1 {
		if on := v.On[bits.TrailingZeros16(uint16(groups))]; few {
			list = list.AndFew(dst, on)
		} else {
			list = list.And(dst, on)
		}
	}
	return list
}

// near returns which of 64 slots have a group on that the game keeps off by default.
func (v *View) near(word uint32) (mask uint64) {
	for g := range v.On {
		if v.Granted>>g&1 != 0 {
			mask |= v.On[g].Word(word)
		}
	}
	return mask
}
