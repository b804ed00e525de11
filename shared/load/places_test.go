package load

import (
	"bytes"
	"encoding/base64"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/warehouse"
)

func TestALongListOfPlacesIsSentInPagesAndComesBack(t *testing.T) {
	var (
		writer placeWriter
		list   placeList
		packed bytes.Buffer
		pages  int
	)
	defer writer.disk.Close()
	defer list.disk.Close()
	want, random := map[holding][]place{}, rand.New(rand.NewPCG(1, 2))
	for i := range int64(100_000) {
		held, at := holding{entry: 1, file: i / 60_000}, place{ordinal: i, line: random.Int64(), start: random.Int64(), part: i%3 - 1}
		want[held] = append(want[held], at)
		writer.add(held, at)
	}
	send := func(page []warehouse.Entry) error {
		pages++
		for _, e := range page {
			part, err := base64.StdEncoding.DecodeString(strings.Split(e.URL, ":")[2])
			require.NoError(t, err)
			packed.Write(part)
		}
		return nil
	}
	last, err := writer.finish(send)
	require.NoError(t, err)
	require.NoError(t, send(last))
	require.Equal(t, 2, pages)

	require.NoError(t, list.unpack(bytes.NewReader(packed.Bytes())))
	require.Equal(t, map[int64]int64{1: 100_000}, list.counts)
	for held, places := range want {
		var got []place
		require.NoError(t, list.files[held].open().passTo(place{ordinal: math.MaxInt64}, func(p place) error {
			got = append(got, p)
			return nil
		}))
		require.Equal(t, places, got)
	}

	var cut placeList
	defer cut.disk.Close()
	require.NoError(t, cut.unpack(bytes.NewReader(packed.Bytes()[:packed.Len()-1])))
	require.Empty(t, cut.files)
}
