/* The translator cannot see how inline assembly uses the member, so it cannot give it the device address. */
struct vector { double *data; } v;
int main(void) {
#pragma acc host_data use_device(v.data) /* error here */
    {
        __asm__ volatile("" : : "r"(v.data));
    }
    return 0;
}
