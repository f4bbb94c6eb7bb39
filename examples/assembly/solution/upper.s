# Copies stdin to stdout in capitals, a byte at a time.
        .lcomm  letter, 1
        .text
        .globl  _start
_start: mov     $3, %eax                # read(0, letter, 1)
        xor     %ebx, %ebx
        mov     $letter, %ecx
        mov     $1, %edx
        int     $0x80
        test    %eax, %eax
        jle     done
        cmpb    $'a', letter
        jb      print
        cmpb    $'z', letter
        ja      print
        subb    $32, letter
print:  mov     $4, %eax                # write(1, letter, 1)
        inc     %ebx
        int     $0x80
        jmp     _start
done:   mov     $1, %eax                # exit(0)
        int     $0x80
