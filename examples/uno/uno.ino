// An Uno checks a gateway's command, agrees on a key with it, and signs a report.
//
// Its secrets are in provisioned.h, which gateway.py draws from the operating system's
// random source. An Uno has none: never make secrets from random(), millis() or analogRead().

#include <avr/sleep.h>
#include <kummer.h>

#include "provisioned.h"

// The library reads its arguments from RAM.
#define FROM_FLASH(name, source) \
  uint8_t name[sizeof source];   \
  memcpy_P(name, source, sizeof source)

static void send(const __FlashStringHelper *name, const uint8_t *bytes, size_t length) {
  Serial.print(name);
  Serial.print('=');
  for (size_t i = 0; i < length; i++) {
    Serial.print(bytes[i] >> 4, HEX);
    Serial.print(bytes[i] & 15, HEX);
  }
  Serial.println();
}

static bool command_is_genuine() {
  FROM_FLASH(message, COMMAND);
  FROM_FLASH(signature, COMMAND_SIGNATURE);
  FROM_FLASH(key, GATEWAY_VERIFYING_KEY);
  return kummer_verify(signature, message, sizeof message, key) == KUMMER_OK;
}

// The shared value is not uniform, so it is hashed, together with both public keys. That gives
// a session key (32 bytes), and a tag (16) that shows the gateway that both sides have it.
static bool agree(uint8_t key_and_tag[48]) {
  FROM_FLASH(secret, DEVICE_EXCHANGE_SECRET);
  struct {
    uint8_t shared[48], ours[48], theirs[48];
  } values;
  memcpy_P(values.theirs, GATEWAY_EXCHANGE_KEY, sizeof values.theirs);
  bool ok = kummer_dh_public(values.ours, secret) == KUMMER_OK &&
            kummer_dh_shared(values.shared, secret, values.theirs) == KUMMER_OK;
  if (ok) {
    kummer_shake128(key_and_tag, 48, (const uint8_t *)&values, sizeof values);
    send(F("exchange_key"), values.ours, sizeof values.ours);
  }
  kummer_wipe(secret, sizeof secret);
  kummer_wipe(&values, sizeof values);
  return ok;
}

static bool report(const uint8_t *message, size_t length) {
  FROM_FLASH(seed, DEVICE_SIGNING_SEED);
  uint8_t key[32], secret[96], signature[48];
  bool ok = kummer_keypair(key, secret, seed) == KUMMER_OK &&
            kummer_sign(signature, message, length, secret) == KUMMER_OK;
  kummer_wipe(seed, sizeof seed);
  kummer_wipe(secret, sizeof secret);
  if (ok) {
    send(F("report"), message, length);
    send(F("signature"), signature, sizeof signature);
  }
  return ok;
}

void setup() {
  Serial.begin(115200);
  uint8_t key_and_tag[48];
  bool ok = command_is_genuine() && agree(key_and_tag) && report(key_and_tag + 32, 16);
  kummer_wipe(key_and_tag, sizeof key_and_tag);
  Serial.println(ok ? F("done") : F("refused"));
  Serial.flush();
}

// Sleeping with interrupts off also ends a simulation.
void loop() {
  noInterrupts();
  sleep_mode();
}
