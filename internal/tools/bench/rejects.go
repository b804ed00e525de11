package main

import (
	"context"
	"fmt"
	"strings"
)

// rejects compares loads in which every record is rejected with clean loads of the same records.
func (r *rig) rejects(ctx context.Context) error {
	fmt.Println("| Case | Records | Clean | All rejected | Against clean | Penstock's CPU | Peak memory |")
	fmt.Println(strings.Repeat("|---", 7) + "|")
	gzipped := plain("gzipped JSON files", r.scaled(1_000_000))
	oneFile := gzipped
	oneFile.name, oneFile.format, oneFile.packing, oneFile.files = "one CSV file", csvText, "", 1
	for _, s := range []scenario{gzipped, oneFile} {
		if !r.cases.MatchString(s.name) {
			continue
		}
		s.base, s.distinct = 0, true
		clean, err := r.play(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		s.fault = allWrongType
		rejected, err := r.play(ctx, s)
		if err != nil {
			return fmt.Errorf("%s, rejected: %w", s.name, err)
		}
		fmt.Printf("| %s | %d | %.3f s | %.3f s | %.2fx | %.2f s | %d MB |\n", s.name, s.records,
			clean.seconds(), rejected.seconds(), rejected.seconds()/clean.seconds(), rejected.cpu(), rejected.peakMB())
	}
	return nil
}
