all:
	$(CC) -Wall -o matchstick src/matchstick.c

clean:
	rm -f src/*.o

fclean: clean
	rm -f matchstick

re: fclean all
