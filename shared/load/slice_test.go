package load

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/value/record"
)

func TestASliceThatRanOutOfTimeEndsAtTheSameRecordWhenItIsReadAgain(t *testing.T) {
	c := &cutter{maxBytes: math.MaxInt64, maxRecords: math.MaxInt64, deadline: time.Now().Add(-time.Second)}
	read := func() (start int64) {
		for c.begin(); start < 1000 && !c.ends(&record.Record{Start: start}); {
			start++
		}
		return start
	}
	require.Equal(t, int64(256), read())
	c.deadline = time.Now().Add(time.Hour)
	require.Equal(t, int64(256), read())
}
