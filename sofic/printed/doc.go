// Package printed carries out the constructions and tests of C.-H. Chang, "Deep
// and Shallow Architecture of Multilayer Neural Networks", as they are printed.
//
// Several of them give wrong answers, so nothing here is a verdict. [Run] sets
// each beside the sound result of package sofic, with a notice where they differ.
package printed
