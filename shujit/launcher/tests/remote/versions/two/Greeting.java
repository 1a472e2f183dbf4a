/** Differs between the two versions, though the class that uses it does not. */
class Greeting {
    static String text() {
        return "two";
    }
}
