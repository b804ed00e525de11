package decode

import "github.com/penstock/penstock/shared/value/record"

// Lesson is what a reading of one file has shown and assumed, for another process to learn from.
type Lesson struct {
	Shown, Assumed record.Dialect
}

// Lessons gives those of the readings so far, by file. No file may be being read.
func (d *Dialects) Lessons() map[string]Lesson {
	lessons := map[string]Lesson{}
	for file, l := range d.lessons {
		lessons[file] = Lesson{l.shown, l.assumed}
	}
	return lessons
}

// Learn takes in the lessons of files that were read elsewhere.
func (d *Dialects) Learn(lessons map[string]Lesson) {
	for file, l := range lessons {
		d.learn(file, lesson{shown: l.Shown, assumed: l.Assumed})
	}
}

// Revised gives the dialects of the files that were misread.
func (d *Dialects) Revised() map[string]record.Dialect { return d.revised }

// Follow has files read as another process has Revised them.
func (d *Dialects) Follow(revised map[string]record.Dialect) { d.revised = revised }
