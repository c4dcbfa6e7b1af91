package sofic

// DomainKind says what sort of set a [Domain] is.
type DomainKind string

// The kinds of domain.
const (
	OverAlphabet DomainKind = "alphabet" // every window of symbols from Alphabet
	OnRows       DomainKind = "rows"     // the Rows of a table
	InBox        DomainKind = "box"      // every real input from Low to High at which the original wins by Gap
)

// Domain is the set of inputs on which two classifiers are claimed to give the same class.
// Its numbers are in the data's units, with a text column written one-hot.
type Domain struct {
	Kind     DomainKind  `json:"kind"`
	Alphabet []string    `json:"alphabet,omitempty"` // exact decimals
	Rows     [][]float32 `json:"rows,omitempty"`
	Low      []float32   `json:"low,omitempty"`
	High     []float32   `json:"high,omitempty"`
	// Gap is the least amount by which the original's best score must exceed all its others.
	Gap float64 `json:"gap,omitempty"`
}

// Claim puts into words what a proof on such a domain shows.
func (k DomainKind) Claim() string {
	const same = "the two networks give the same class "
	return map[DomainKind]string{
		OverAlphabet: same + "on every window over the alphabet, " +
			"so they are the same sliding block code and have the same output shift",
		OnRows: same + "on every one of the rows",
		InBox:  same + "at every real input in the box where the original's two best scores differ by the gap or more",
	}[k]
}

// Limits puts into words where a proof on such a domain stops.
func (k DomainKind) Limits() string {
	return "nothing is proved " + map[DomainKind]string{
		OverAlphabet: "for an input that is not in the alphabet",
		OnRows:       "for any other row, however near",
		InBox:        "outside the box, or where the two best scores are closer than the gap",
	}[k] + "; scores and probabilities are not kept, and the proof is of exact arithmetic"
}
