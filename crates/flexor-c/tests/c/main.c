/* Calls every function of the header. It writes files into the working directory. */
#include "check.h"

int main(void) {
    test_boundary();
    test_poses();
    test_skinning();
    test_solvers();
    test_bodies();
    test_grounding();
    test_springs();
    test_ragdolls();
    test_graphs();
    test_packs();
#ifndef WITHOUT_DOCUMENTS
    test_documents();
#endif
    return finish();
}
