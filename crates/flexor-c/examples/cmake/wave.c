/* Raises a character's left hand, and writes that as a clip: wave [CHARACTER [OUT.glb]] */
#include <flexor.h>
#include <stdio.h>
#include <stdlib.h>

static void must(FlexorStatus status) {
    if (status == FLEXOR_OK) return;
    fprintf(stderr, "%s\n", flexor_error_message());
    exit(EXIT_FAILURE);
}

int main(int count, char **arguments) {
    const char *output = count > 2 ? arguments[2] : "wave.glb", *warnings;
    FlexorDocument *document;
    must(flexor_document_open(count > 1 ? arguments[1] : "demo:mannequin", NULL, &document));

    /* The hand goes as far above the shoulder as the elbow is below it, which any arm can reach. */
    FlexorRigHandle shoulder = flexor_rig_handle_defaults(), elbow = flexor_rig_handle_defaults();
    must(flexor_document_handle(document, 0, "arm.L.shoulder", &shoulder));
    must(flexor_document_handle(document, 0, "arm.L.elbow", &elbow));

    FlexorEdit edits[2] = {flexor_edit_defaults(), flexor_edit_defaults()};
    edits[0].on = "arm.L";
    edits[0].operation = FLEXOR_OPERATION_KEY;
    edits[1].frame = 24;
    edits[1].on = "arm.L.wrist";
    edits[1].operation = FLEXOR_OPERATION_MOVE_TO;
    edits[1].vector = elbow.position;
    edits[1].vector.y = 2 * shoulder.position.y - elbow.position.y;
    must(flexor_document_apply(document, edits, 2));
    must(flexor_document_warnings(document, &warnings));
    fputs(warnings, stderr);

    must(flexor_document_export(document, output));
    printf("wrote %s\n", output);
    flexor_document_free(document);
    return EXIT_SUCCESS;
}
