package spell_test

import (
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/value/spell"
)

func TestDecimalsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var b spell.Buffer
	for range 5000 {
		unscaled := make([]byte, 1+r.IntN(20))
		for i := range unscaled {
			unscaled[i] = []byte{0, 0, 0xff, 0xff, 0x80, byte(r.Uint32())}[r.IntN(6)]
		}
		n := new(big.Int).SetBytes(unscaled)
		if unscaled[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
		}
		scale := r.IntN(45) - 5
		want := new(big.Rat).SetFrac(n.Mul(n, big.NewInt(1e5)), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale+5)), nil))
		got, ok := b.BigDecimal(unscaled, scale)
		require.True(t, ok)
		require.Equal(t, want.FloatString(max(scale, 0)), string(got.Text))
	}
}

func TestTimestampsAreRFC3339(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var b spell.Buffer
	for range 5000 {
		step := []int64{1, 1e3, 1e6, 1e9}[r.IntN(4)]
		at := time.Unix(r.Int64N(4e11)-1e11, r.Int64N(1e9)/step*step).UTC()
		require.Equal(t, at.Format(time.RFC3339Nano), string(b.Timestamp(at, true).Text))
		require.Equal(t, at.Format(time.RFC3339Nano), string(b.Timestamp(at, false).Text)+"Z")
	}
}
