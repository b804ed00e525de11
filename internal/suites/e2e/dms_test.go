package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/internal/testkit/testdb"
)

func TestDMSTruncatesAndReloadsOnS3(t *testing.T) {
	database := testdb.New(t)
	address, err := url.Parse(database)
	require.NoError(t, err)
	password, _ := address.User.Password()
	address.User = url.User(address.User.Username())
	settings := fmt.Sprintf("  public.people: {files: people/**, envelope: dms, key: id}\nwarehouse: {url: %q, secret: shop/db}", address)
	s := deploy(t, database, settings, testaws.Options{
		Executables: testaws.Build(t), Secrets: map[string]string{"shop/db": `{"password":"` + password + `"}`},
	})
	land := func(name, rows string) string {
		return s.Land(s.bucket, s.prefix+"people/"+name, []byte("Op,id,s\n"+rows))
	}
	changeName := func(at time.Time) string { return at.UTC().Format("20060102-150405") + "000.csv" }
	want := func(events []string, rows ...string) {
		t.Helper()
		s.announce(t, events...)
		s.idle(t)
		require.Equal(t, rows, testdb.Rows(t, database, "SELECT id, s FROM people ORDER BY id"))
	}

	change := changeName(time.Now().Add(-time.Minute))
	created := []string{land("LOAD00000001.csv", "I,1,first\nI,2,first\n"), land(change, "U,1,changed\n")}
	want(created, "1|changed", "2|first")
	require.False(t, s.Breached("BatchAlert"))

	var deleted []string
	for i, name := range []string{"LOAD00000001.csv", change} {
		s.S3.Delete(t, s.bucket, s.prefix+"people/"+name)
		deleted = append(deleted, strings.NewReplacer("Object Created", "Object Deleted", "PutObject", "DeleteObject").Replace(created[i]))
	}
	want(deleted, "1|changed", "2|first")
	require.True(t, s.Breached("BatchAlert"))

	want([]string{land("LOAD00000001.csv", "I,1,reloaded\n")}, "1|reloaded", "2|first")
	want([]string{land("LOAD00000002.csv", "I,3,reloaded\n"), land(changeName(time.Now().Add(time.Minute)), "I,4,after\n")},
		"1|reloaded", "3|reloaded", "4|after")
}
