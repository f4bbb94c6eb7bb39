# The commands the two assignments ask for. The references use no crate, so rustc builds each alone.

RUSTC ?= rustc
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
PROGRAMS := card_game matchstick

all: $(PROGRAMS)

.SECONDEXPANSION:
$(PROGRAMS): $$(wildcard reference/$$@/*.rs)
	$(RUSTC) --edition 2024 -C opt-level=3 -C strip=symbols -o $@ reference/$@/main.rs

bonus: matchstick-bonus

matchstick-bonus: $(shell find reference/matchstick* -name '*.rs') Cargo.toml Cargo.lock
	$(CARGO) build --release --locked --features bonus --bin $@
	cp $(CARGO_TARGET_DIR)/release/$@ $@

web: web/index.html

# One file, which also works when it is opened from the disk. rustc needs the target's standard library.
web/index.html: $(wildcard reference/web/* reference/card_game/*.rs reference/matchstick/*.rs) examples/example.game
	mkdir -p web
	$(RUSTC) --edition 2024 --target wasm32-unknown-unknown --crate-type cdylib -C opt-level=s -C lto \
		-C strip=symbols -o web/code.wasm reference/web/lib.rs
	base64 <web/code.wasm >web/code.txt
	sed -e '/^@STYLE@/r reference/web/page.css' -e '/^@SCRIPT@/r reference/web/page.js' -e '/^@CODE@/r web/code.txt' \
		-e '/^@EXAMPLE@/r examples/example.game' -e '/^@[A-Z]*@/d' reference/web/page.html >web/draft.html
	rm web/code.wasm web/code.txt
	mv web/draft.html $@

test:
	$(CARGO) test --locked

# Only the bonus game leaves objects behind.
clean:
	[ ! -d $(CARGO_TARGET_DIR)/release ] || $(CARGO) clean --release --package grader

fclean: clean
	rm -f $(PROGRAMS) matchstick-bonus
	rm -rf web

re: fclean
	$(MAKE) all

.PHONY: all bonus web test clean fclean re
