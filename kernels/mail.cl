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
#define WORDS(mail, slot, k) ((mail).words + ((slot)*LETTER_WORDS + (k)) * (mail).rows)

typedef union {
  Value value;
  uint bits[LETTER_WORDS];
} Contents;

KERNEL(MOST_LANES) clear_mail(global ulong* words, long count) {
  if (item_index() < count) words[item_index()] = 0;
}

INLINE void post(Mail mail, int slot, int i, int stamp, Value value) {
  const Contents contents = {value};
  FOR_WORDS(k) WORDS(mail, slot, k)[i] = upsample((uint)stamp, contents.bits[k]);
}

// Peeking at many letters before opening any lets their loads overlap.
typedef struct {
  ulong words[LETTER_WORDS];
} Letter;

INLINE Letter peek(Mail mail, volatile global const ulong* first_word) {
  Letter letter;
  FOR_WORDS(k) letter.words[k] = first_word[k * mail.rows];
  return letter;
}

// It lowers `stamp` to that of the letter.
INLINE Value opened(Letter letter, int* stamp) {
  Contents contents;
  FOR_WORDS(k) {
    contents.bits[k] = letter.words[k];
    *stamp = min(*stamp, (int)(letter.words[k] >> 32));
  }
  return contents.value;
}

// Repeats a statement until the letters that it opens have at least the `least` stamp.
#define UNTIL_STAMPED(mail, stamp, least)                                    \
  for (int polls = 0, waits = (stamp = INT_MAX); waits;                      \
       waits = stamp < (least) && may_go_on_waiting((mail).status, ++polls), \
           stamp = waits ? INT_MAX : stamp)
