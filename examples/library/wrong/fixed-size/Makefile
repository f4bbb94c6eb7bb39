libstack.a: stack.o
	ar rcs $@ $^

fclean:
	rm -f stack.o libstack.a
