package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestANullObjectClearsAColumnThatIsAddedLater(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, flatten: 2")
		r.Load(table, r.File("a.json", `{"id":1,"v":5,"u":null}`, `{"id":4,"v":9,"u_id":1}`))
		r.Load(table, r.File("b.json", `{"id":2,"v":5,"u":{"a":5}}`, `{"id":3,"v":5,"u":null}`, `{"id":3,"v":7,"u":{"a":7},"u_id":1}`, `{"id":4,"v":5,"u":null}`))
		var late []string
		for id := range 4 {
			late = append(late, fmt.Sprintf(`{"id":%d,"v":3,"u":{"a":3,"in":{"b":3}},"other":3}`, id+1))
		}
		r.Load(table, r.File("c.json", late...))
		r.Want("SELECT u_a, u_in_b, other FROM $.t ORDER BY id", "NULL|NULL|3", "5|3|3", "7|NULL|3", "NULL|NULL|3")
	})
}

func TestAScalarClearsTheColumnsThatItsFieldGetsLater(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, flatten: 1")
		r.Load(table, r.File("a.json", `{"id":1,"v":5,"u":"x"}`, `{"id":2,"v":5,"u":"x"}`))
		r.Load(table, r.File("b.json", `{"id":1,"v":3,"u":{"a":3}}`))
		r.Load(table, r.File("c.json", `{"id":2,"v":7,"u":{"a":7}}`))
		r.Load(table, r.File("d.json", `{"id":1,"v":2,"u":{"b":2}}`, `{"id":2,"v":2,"u":{"b":2}}`))
		r.Want("SELECT u, u_a, u_b FROM $.t ORDER BY id", "x|NULL|NULL", "NULL|7|NULL")
	})
}

// Each file's records have a member that no earlier file has, so most batches add a column.
// With an odd seed, the first file has text where the others have objects.
func TestAnyDeliveryGivesTheSameFlatColumns(t *testing.T) {
	const files, keys = 5, 40
	for seed, settings := range []string{"", ", history: true", ", history: true", "", ", children: {items: p}, checks: {any: v >= 0}"} {
		rig.Each(t, func(_ *testing.T, r *rig.Rig) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			lines := make([][]string, files)
			var rows, history []string
			for id := range keys {
				row := map[string]int{}
				for version := range 6 {
					file, fields := random.IntN(files), map[string]any{"id": id, "v": version} // as JSON has them
					switch kind := random.IntN(8); {
					case kind == 0:
						fields["u"], row = nil, map[string]int{}
					case kind == 1 && version < 5:
						fields["op"], row = "D", map[string]int{}
					case kind > 2 && file == 0 && seed%2 == 1:
						fields["u"], row = "text", map[string]int{}
					case kind > 2:
						members := map[string]int{fmt.Sprint("m", file): version, "all": version}
						fields["u"] = members
						for name, value := range members {
							row[name] = value
						}
					}
					text, _ := json.Marshal(fields) // numbers and text always marshal
					lines[file] = append(lines[file], string(text))
					if fields["op"] == nil {
						history = append(history, flatRow(row, files))
					}
				}
				rows = append(rows, flatRow(row, files))
			}
			table := r.Table("key: id, version: v, flatten: 1, delete_when: {op: D}" + settings)
			for file := range lines {
				r.Load(table, r.File(fmt.Sprint(file, ".json"), lines[file]...))
			}
			query := "SELECT u_all, u_m0, u_m1, u_m2, u_m3, u_m4 FROM $.%s ORDER BY id, v"
			if seed%2 == 1 {
				query = strings.Replace(query, "u_m0", "CAST(NULL AS bigint)", 1)
			}
			r.Want(fmt.Sprintf(query, "t"), rows...)
			if table.History {
				r.Want(fmt.Sprintf(query, "t_history"), history...)
			}
		})
	}
}

func flatRow(row map[string]int, files int) string {
	names := []string{"all"}
	for file := range files {
		names = append(names, fmt.Sprint("m", file))
	}
	cells := make([]string, len(names))
	for i, name := range names {
		cells[i] = "NULL"
		if value, set := row[name]; set {
			cells[i] = fmt.Sprint(value)
		}
	}
	return strings.Join(cells, "|")
}
