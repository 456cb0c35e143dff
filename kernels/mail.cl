// Work-groups pass vectors to each other through the slots of a mailbox. Each 32 bits of a value share one
// word with a stamp, which says that they have arrived. So nothing needs a fence, and a letter takes one trip
// through the cache.

#define LETTER_WORDS ((int)sizeof(Value) / 4)
#define FOR_WORDS(k) UNROLLED for (int k = 0; k < LETTER_WORDS; ++k)

typedef struct {
  volatile global ulong* words;
  int rows;
  volatile global Status* status;
} Mail;

#define MAIL_PARAMETERS volatile global ulong *mail_words, int mail_rows, volatile global Status *status
#define THE_MAIL \
  { mail_words, mail_rows, status }
#define WORD(mail, slot, i, k) (mail).words[((slot)*LETTER_WORDS + (k)) * (mail).rows + (i)]

typedef union {
  Value value;
  uint bits[LETTER_WORDS];
} Contents;

KERNEL(MOST_LANES) clear_mail(global ulong* words, long count) {
  if (item_index() < count) words[item_index()] = 0;
}

INLINE void post(Mail mail, int slot, int i, int stamp, Value value) {
  const Contents contents = {value};
  FOR_WORDS(k) WORD(mail, slot, i, k) = upsample((uint)stamp, contents.bits[k]);
}

// Waits until this work-item's rows of a slot have at least the `least` stamp, and returns the one that they
// have.
INLINE int receive(Mail mail, int slot, int least, int begin, int end, Vector vector) {
  int stamp, polls = 0;
  do {
    ulong words[ITEM_ROWS][LETTER_WORDS];
    FOR_ROWS(i, begin, end) FOR_WORDS(k) words[u][k] = WORD(mail, slot, i, k);
    stamp = INT_MAX;
    FOR_ROWS(i, begin, end) {
      Contents contents;
      FOR_WORDS(k) {
        contents.bits[k] = words[u][k];
        stamp = min(stamp, (int)(words[u][k] >> 32));
      }
      vector[u] = contents.value;
    }
  } while (stamp < least && may_go_on_waiting(mail.status, ++polls));
  return stamp;
}
